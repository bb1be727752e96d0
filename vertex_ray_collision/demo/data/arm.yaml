# The obstacles around the demo's arm.
/**:
  ros__parameters:
    fixed_frame: world
    clearance_limit: 0.1
    obstacles:
      shelf: {mesh: shelf.obj, frame: world, xyz: [0.22, 0.62, 0.0], rpy: [0.0, 0.0, 1.2]}
      ring: {mesh: ring.stl, frame: world, xyz: [0.3, -0.56, 0.42], rpy: [0.0, 1.5708, 0.45]}
