# The demo's arm twice, under one guard, and a ball that a tracker gives on TF.
# The timeouts are long, since one busy computer plays every part.
/**:
  ros__parameters:
    robots: [left, right]
    fixed_frame: world
    tf_timeout: 2.0
    obstacles:
      ball: {sphere: 0.09, frame: ball, color: [1.0, 0.6, 0.1]}
    guard:
      max_acceleration: 6.0
      timeout: 0.2
      command_timeout: 0.5
      joint_states_timeout: 0.5
      controllers:
        left: {joints: [left/turn, left/lift, left/elbow, left/wrist], rate: 50.0}
        right: {joints: [right/turn, right/lift, right/elbow, right/wrist], rate: 50.0}
