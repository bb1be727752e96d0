"""Which joints a guard takes where no controller names them."""

from .fingers import fingers
from .robot import Robot


def arm_joints(robot: Robot) -> list[str]:
    """Returns the joints that a controller can drive, but for grippers and wheels."""
    kinematics, is_finger = robot.kinematics, fingers(robot)
    branches: list[int] = []  # for each frame, the first one after the root
    for frame, drive in enumerate(kinematics.drives):
        branches.append(frame if drive.parent < 0 else branches[drive.parent])
    variables = list(zip(branches, (drive.variable for drive in kinematics.drives), strict=True))
    limbs = {branch for branch, joint in variables if not kinematics.is_continuous[joint]}
    on_limbs = {joint for branch, joint in variables if branch in limbs}
    single = {joint.name for joint in robot.description.joints}  # unlike a floating joint's six
    return [
        name
        for index, name in enumerate(robot.joint_names)
        if name in single and index in on_limbs and not is_finger[index]
    ]
