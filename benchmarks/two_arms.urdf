<?xml version="1.0"?>
<!-- Two arms of boxes that face each other, of about the size and mass of ALOHA's. -->
<robot name="two_arms">
  <link name="bench"/>
  <link name="left_base"><collision><origin xyz="0 0 0.035"/><geometry><box size="0.14 0.14 0.07"/></geometry></collision></link>
  <joint name="left_mount" type="fixed"><parent link="bench"/><child link="left_base"/><origin xyz="-0.45 0 0" rpy="0 0 0"/></joint>
  <link name="left_shoulder">
    <inertial><origin xyz="0 0 0.04"/><mass value="0.8"/><inertia ixx="0.00087" iyy="0.00087" izz="0.00108" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.04"/><geometry><box size="0.09 0.09 0.07"/></geometry></collision>
  </link>
  <joint name="left_shoulder_joint" type="revolute">
    <parent link="left_base"/><child link="left_shoulder"/><origin xyz="0 0 0.08"/><axis xyz="0 0 1"/>
    <limit lower="-3.1" upper="3.1" effort="30" velocity="3.14"/>
  </joint>
  <link name="left_upper_arm">
    <inertial><origin xyz="0 0 0.16"/><mass value="0.8"/><inertia ixx="0.00475" iyy="0.00467" izz="0.00041" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.16"/><geometry><box size="0.05 0.06 0.26"/></geometry></collision>
  </link>
  <joint name="left_upper_arm_joint" type="revolute">
    <parent link="left_shoulder"/><child link="left_upper_arm"/><origin xyz="0 0 0.05"/><axis xyz="0 1 0"/>
    <limit lower="-1.85" upper="1.26" effort="30" velocity="3.14"/>
  </joint>
  <link name="left_forearm">
    <inertial><origin xyz="0.1 0 0"/><mass value="0.45"/><inertia ixx="0.00015" iyy="0.00114" izz="0.00118" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.1 0 0"/><geometry><box size="0.17 0.05 0.04"/></geometry></collision>
  </link>
  <joint name="left_forearm_joint" type="revolute">
    <parent link="left_upper_arm"/><child link="left_forearm"/><origin xyz="0 0 0.31"/><axis xyz="0 1 0"/>
    <limit lower="-1.76" upper="1.1" effort="30" velocity="3.14"/>
  </joint>
  <link name="left_roll">
    <inertial><origin xyz="0.04 0 0"/><mass value="0.25"/><inertia ixx="0.00008" iyy="0.00011" izz="0.00012" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.04 0 0"/><geometry><box size="0.06 0.045 0.04"/></geometry></collision>
  </link>
  <joint name="left_roll_joint" type="revolute">
    <parent link="left_forearm"/><child link="left_roll"/><origin xyz="0.2 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-3.1" upper="3.1" effort="30" velocity="3.14"/>
  </joint>
  <link name="left_wrist">
    <inertial><origin xyz="0.035 0 0"/><mass value="0.25"/><inertia ixx="0.00007" iyy="0.00009" izz="0.00009" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.035 0 0"/><geometry><box size="0.05 0.04 0.04"/></geometry></collision>
  </link>
  <joint name="left_wrist_joint" type="revolute">
    <parent link="left_roll"/><child link="left_wrist"/><origin xyz="0.1 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-1.87" upper="1.9" effort="30" velocity="3.14"/>
  </joint>
  <link name="left_hand">
    <inertial><origin xyz="0.07 0 0"/><mass value="0.4"/><inertia ixx="0.00024" iyy="0.00051" izz="0.00069" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.07 0 0"/><geometry><box size="0.12 0.08 0.03"/></geometry></collision>
  </link>
  <joint name="left_hand_joint" type="revolute">
    <parent link="left_wrist"/><child link="left_hand"/><origin xyz="0.07 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-3.1" upper="3.1" effort="30" velocity="3.14"/>
  </joint>
  <link name="right_base"><collision><origin xyz="0 0 0.035"/><geometry><box size="0.14 0.14 0.07"/></geometry></collision></link>
  <joint name="right_mount" type="fixed"><parent link="bench"/><child link="right_base"/><origin xyz="0.45 0 0" rpy="0 0 3.141593"/></joint>
  <link name="right_shoulder">
    <inertial><origin xyz="0 0 0.04"/><mass value="0.8"/><inertia ixx="0.00087" iyy="0.00087" izz="0.00108" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.04"/><geometry><box size="0.09 0.09 0.07"/></geometry></collision>
  </link>
  <joint name="right_shoulder_joint" type="revolute">
    <parent link="right_base"/><child link="right_shoulder"/><origin xyz="0 0 0.08"/><axis xyz="0 0 1"/>
    <limit lower="-3.1" upper="3.1" effort="30" velocity="3.14"/>
  </joint>
  <link name="right_upper_arm">
    <inertial><origin xyz="0 0 0.16"/><mass value="0.8"/><inertia ixx="0.00475" iyy="0.00467" izz="0.00041" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.16"/><geometry><box size="0.05 0.06 0.26"/></geometry></collision>
  </link>
  <joint name="right_upper_arm_joint" type="revolute">
    <parent link="right_shoulder"/><child link="right_upper_arm"/><origin xyz="0 0 0.05"/><axis xyz="0 1 0"/>
    <limit lower="-1.85" upper="1.26" effort="30" velocity="3.14"/>
  </joint>
  <link name="right_forearm">
    <inertial><origin xyz="0.1 0 0"/><mass value="0.45"/><inertia ixx="0.00015" iyy="0.00114" izz="0.00118" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.1 0 0"/><geometry><box size="0.17 0.05 0.04"/></geometry></collision>
  </link>
  <joint name="right_forearm_joint" type="revolute">
    <parent link="right_upper_arm"/><child link="right_forearm"/><origin xyz="0 0 0.31"/><axis xyz="0 1 0"/>
    <limit lower="-1.76" upper="1.1" effort="30" velocity="3.14"/>
  </joint>
  <link name="right_roll">
    <inertial><origin xyz="0.04 0 0"/><mass value="0.25"/><inertia ixx="0.00008" iyy="0.00011" izz="0.00012" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.04 0 0"/><geometry><box size="0.06 0.045 0.04"/></geometry></collision>
  </link>
  <joint name="right_roll_joint" type="revolute">
    <parent link="right_forearm"/><child link="right_roll"/><origin xyz="0.2 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-3.1" upper="3.1" effort="30" velocity="3.14"/>
  </joint>
  <link name="right_wrist">
    <inertial><origin xyz="0.035 0 0"/><mass value="0.25"/><inertia ixx="0.00007" iyy="0.00009" izz="0.00009" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.035 0 0"/><geometry><box size="0.05 0.04 0.04"/></geometry></collision>
  </link>
  <joint name="right_wrist_joint" type="revolute">
    <parent link="right_roll"/><child link="right_wrist"/><origin xyz="0.1 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-1.87" upper="1.9" effort="30" velocity="3.14"/>
  </joint>
  <link name="right_hand">
    <inertial><origin xyz="0.07 0 0"/><mass value="0.4"/><inertia ixx="0.00024" iyy="0.00051" izz="0.00069" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.07 0 0"/><geometry><box size="0.12 0.08 0.03"/></geometry></collision>
  </link>
  <joint name="right_hand_joint" type="revolute">
    <parent link="right_wrist"/><child link="right_hand"/><origin xyz="0.07 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-3.1" upper="3.1" effort="30" velocity="3.14"/>
  </joint>
</robot>
