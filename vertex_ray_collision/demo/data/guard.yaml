# The demo's arm behind the guard. The camera also sees a box that is not listed here.
# The timeouts are long, since one busy computer plays every part.
/**:
  ros__parameters:
    fixed_frame: world
    tf_timeout: 2.0
    obstacles:
      shelf: {mesh: shelf.obj, frame: world, xyz: [0.22, 0.62, 0.0], rpy: [0.0, 0.0, 1.2]}
    sensors:
      camera: {topic: camera/depth, type: depth, timeout: 2.0, range: 2.5}
    guard:
      joints: [turn, lift, elbow, wrist]
      max_acceleration: 6.0
      input: velocity
      timeout: 0.2
      command_timeout: 0.5
      joint_states_timeout: 0.5
