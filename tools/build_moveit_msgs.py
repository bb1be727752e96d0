"""Gives this environment the MoveIt and control types that the tests send. No wheel has them.

Only their field lists are written here, and only what Python needs is compiled. The package itself
imports the real packages wherever they are installed.
"""

from build_tf2_msgs import install

HEADER, POSE = "std_msgs/Header header", "geometry_msgs/Pose"
POINT = "trajectory_msgs/JointTrajectoryPoint"
SOLIDS = (
    f"shape_msgs/SolidPrimitive[] primitives; {POSE}[] primitive_poses; "
    f"shape_msgs/Mesh[] meshes; {POSE}[] mesh_poses"
)
# By package, in the order of building, and by file. A semicolon stands for a new line.
FIELDS = {
    "controller_manager_msgs": {
        "msg/ControllerState.msg": "string name; string state",
        "msg/NamedLifecycleState.msg": "string name; lifecycle_msgs/State state",
        "msg/ControllerManagerActivity.msg": f"{HEADER}; NamedLifecycleState[] controllers",
        "srv/ListControllers.srv": "---; ControllerState[] controller",
    },
    "control_msgs": {
        "msg/JointTolerance.msg": (
            "string name; float64 position; float64 velocity; float64 acceleration"
        ),
        "msg/JointTrajectoryControllerState.msg": (
            f"{HEADER}; string[] joint_names; {POINT} reference; {POINT} feedback"
        ),
        "action/FollowJointTrajectory.action": (
            "trajectory_msgs/JointTrajectory trajectory; "
            "trajectory_msgs/MultiDOFJointTrajectory multi_dof_trajectory; "
            "JointTolerance[] path_tolerance; JointTolerance[] goal_tolerance; "
            "builtin_interfaces/Duration goal_time_tolerance; ---; "
            "int32 error_code; string error_string; ---; "
            f"{HEADER}; string[] joint_names; {POINT} desired; {POINT} actual; {POINT} error"
        ),
    },
    "object_recognition_msgs": {"msg/ObjectType.msg": "string key; string db"},
    "octomap_msgs": {
        "msg/Octomap.msg": f"{HEADER}; bool binary; string id; float64 resolution; int8[] data",
        "msg/OctomapWithPose.msg": f"{HEADER}; {POSE} origin; Octomap octomap",
    },
    "moveit_msgs": {
        "msg/CollisionObject.msg": (
            f"{HEADER}; {POSE} pose; string id; object_recognition_msgs/ObjectType type; {SOLIDS}; "
            f"shape_msgs/Plane[] planes; {POSE}[] plane_poses; "
            f"string[] subframe_names; {POSE}[] subframe_poses; "
            "byte ADD=0; byte REMOVE=1; byte APPEND=2; byte MOVE=3; byte operation"
        ),
        "msg/AttachedCollisionObject.msg": (
            "string link_name; CollisionObject object; string[] touch_links; "
            "trajectory_msgs/JointTrajectory detach_posture; float64 weight"
        ),
        "msg/RobotState.msg": (
            "sensor_msgs/JointState joint_state; "
            "sensor_msgs/MultiDOFJointState multi_dof_joint_state; "
            "AttachedCollisionObject[] attached_collision_objects; bool is_diff"
        ),
        "msg/AllowedCollisionEntry.msg": "bool[] enabled",
        "msg/AllowedCollisionMatrix.msg": (
            "string[] entry_names; AllowedCollisionEntry[] entry_values; "
            "string[] default_entry_names; bool[] default_entry_values"
        ),
        "msg/LinkPadding.msg": "string link_name; float64 padding",
        "msg/LinkScale.msg": "string link_name; float64 scale",
        "msg/ObjectColor.msg": "string id; std_msgs/ColorRGBA color",
        "msg/PlanningSceneWorld.msg": (
            "CollisionObject[] collision_objects; octomap_msgs/OctomapWithPose octomap"
        ),
        "msg/PlanningScene.msg": (
            "string name; RobotState robot_state; string robot_model_name; "
            "geometry_msgs/TransformStamped[] fixed_frame_transforms; "
            "AllowedCollisionMatrix allowed_collision_matrix; LinkPadding[] link_padding; "
            "LinkScale[] link_scale; ObjectColor[] object_colors; PlanningSceneWorld world; "
            "bool is_diff"
        ),
        "msg/PlanningSceneComponents.msg": "uint32 components",
        "msg/JointConstraint.msg": (
            "string joint_name; float64 position; float64 tolerance_above; "
            "float64 tolerance_below; float64 weight"
        ),
        "msg/BoundingVolume.msg": SOLIDS,
        "msg/PositionConstraint.msg": (
            f"{HEADER}; string link_name; geometry_msgs/Vector3 target_point_offset; "
            "BoundingVolume constraint_region; float64 weight"
        ),
        "msg/OrientationConstraint.msg": (
            f"{HEADER}; geometry_msgs/Quaternion orientation; string link_name; "
            "float64 absolute_x_axis_tolerance; float64 absolute_y_axis_tolerance; "
            "float64 absolute_z_axis_tolerance; uint8 parameterization; float64 weight"
        ),
        "msg/VisibilityConstraint.msg": (
            "float64 target_radius; geometry_msgs/PoseStamped target_pose; int32 cone_sides; "
            "geometry_msgs/PoseStamped sensor_pose; float64 max_view_angle; "
            "float64 max_range_angle; uint8 sensor_view_direction; float64 weight"
        ),
        "msg/Constraints.msg": (
            "string name; JointConstraint[] joint_constraints; "
            "PositionConstraint[] position_constraints; "
            "OrientationConstraint[] orientation_constraints; "
            "VisibilityConstraint[] visibility_constraints"
        ),
        "msg/ContactInformation.msg": (
            f"{HEADER}; geometry_msgs/Point position; geometry_msgs/Vector3 normal; float64 depth; "
            "string contact_body_1; uint32 body_type_1; string contact_body_2; uint32 body_type_2; "
            "uint32 ROBOT_LINK=0; uint32 WORLD_OBJECT=1; uint32 ROBOT_ATTACHED=2"
        ),
        "msg/CostSource.msg": (
            "float64 cost_density; geometry_msgs/Vector3 aabb_min; geometry_msgs/Vector3 aabb_max"
        ),
        "msg/ConstraintEvalResult.msg": "bool result; float64 distance",
        "srv/GetPlanningScene.srv": "PlanningSceneComponents components; ---; PlanningScene scene",
        "srv/GetStateValidity.srv": (
            "RobotState robot_state; string group_name; Constraints constraints; ---; "
            "bool valid; ContactInformation[] contacts; CostSource[] cost_sources; "
            "ConstraintEvalResult[] constraint_result"
        ),
    },
}

if __name__ == "__main__":
    for package, files in FIELDS.items():
        install(package, {name: text.replace("; ", "\n") + "\n" for name, text in files.items()})
