# Parameters of the collision node, at their defaults. Copy this file and pass it as params_file:=
# ROS 2 wants the numbers in one list written alike: [0.0, 0.5], not [0, 0.5].
/**:  # any node name, in any namespace
  ros__parameters:
    rate: 30.0  # checks per second
    method: complete  # exact; inward and outward are the classic vertex-ray tests
    padding: 0.0  # metres; pairs this close count as colliding
    self_collision: true
    tf_timeout: 0.5  # seconds; after that a moving frame is stale and the answer unknown
    obstacle_timeout: 0.0  # seconds; above 0, ~/obstacles must have a message this often
    clearance_limit: 0.1  # metres; larger distances are reported as this

    # The frame of the results, and RViz's. Default: the URDF's root link.
    # fixed_frame: base_link

    # The robot comes from the latched robot_description topic, unless it is given here.
    # robot_description: package://my_robot/urdf/robot.urdf.xacro
    # robot_description_semantic: package://my_robot_moveit_config/config/robot.srdf

    # Several robots, by their namespaces. See docs/two-arms.md.
    # robots: [left, right]

    # Pairs that touch by design. Globs work.
    # ignore_pairs: ["base_link table", "*_wheel floor"]

    # Each obstacle has one of mesh, box, sphere, cylinder or capsule, and follows a TF frame.
    # obstacles:
    #   table:
    #     box: [1.2, 0.8, 0.05]
    #     frame: base_link
    #     xyz: [0.4, 0.0, -0.03]
    #   fixture:
    #     mesh: package://my_cell/meshes/fixture.stl
    #     scale: 0.001
    #   tool:
    #     cylinder: [0.02, 0.15]
    #     frame: tool0
    #     carried: true

    # Depth cameras, lidars and scanners add what they see. See docs/sensors.md.
    # sensors:
    #   camera:
    #     topic: /camera/depth/image_rect_raw
    #     type: depth

    # Without a URDF, list the links in the same way.
    # links:
    #   chassis:
    #     mesh: package://my_robot/meshes/chassis.dae
    #     frame: base_link
