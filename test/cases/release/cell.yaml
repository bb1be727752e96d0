# A parameter file with every parameter and body key of release 97342ae.
/**:
  ros__parameters:
    rate: 40
    fixed_frame: world
    method: complete
    center: mean
    sample_rate: 1.0
    tolerance: 0.0
    both_ways: true
    padding: 0.01
    self_collision: true
    swept: false
    robot_description: arm.urdf
    robot_description_semantic: arm.srdf
    use_visuals: false
    frame_prefix: ""
    package_paths: ["."]
    ignore_pairs: ["base floor", "ring *"]
    tf_timeout: 2.0
    clearance_limit: 0.5
    marker_rate: 5.0
    marker_triangles: 5000
    marker_rays: 300
    links:
      hand: {padding: 0.005, color: [1.0, 0.0, 0.0]}
    obstacles:
      floor: {box: [2.0, 2.0, 0.1], frame: world, xyz: [0.0, 0.0, -0.05]}
      ball: {sphere: 0.1, frame: world, xyz: [0.6, 0.0, 0.5], padding: 0.002}
      post: {capsule: [0.02, 0.5], frame: world, xyz: [-1.5, 0.0, 0.5], rpy: [0.1, 0.0, 0.0]}
      ring: {mesh: ring.stl, frame: world, scale: 0.5, solid: true, y_up: true}
      tool: {cylinder: [0.01, 0.05], frame: hand, carried: true}
