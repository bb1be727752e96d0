# The demo's arm behind the guard. The camera also sees a box that is not listed here.
/**:
  ros__parameters:
    fixed_frame: world
    obstacles:
      shelf: {mesh: shelf.obj, frame: world, xyz: [0.22, 0.62, 0.0], rpy: [0.0, 0.0, 1.2]}
    sensors:
      camera: {topic: camera/depth, type: depth}
    guard:
      joints: [turn, lift, elbow, wrist]
      max_acceleration: 6.0
      input: velocity
      latency: 0.05
      command_timeout: 0.25
      joint_states_timeout: 0.25
