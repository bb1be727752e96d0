"""What MoveIt's messages mean: its shapes, its matrix, its robot states and its planning scene."""
