# A red unit cube that slides through a blue one. Both turn magenta while they collide.
/**:
  ros__parameters:
    links:
      sliding_cube: {box: [1.0, 1.0, 1.0], color: [1.0, 0.0, 0.0]}
    obstacles:
      fixed_cube: {box: [1.0, 1.0, 1.0], frame: world, color: [0.0, 0.0, 1.0]}
