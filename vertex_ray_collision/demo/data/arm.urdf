<?xml version="1.0"?>
<robot name="demo_arm">
  <link name="base">
    <collision>
      <origin xyz="0 0 0.05" rpy="0 0 0"/>
      <geometry><cylinder radius="0.11" length="0.1"/></geometry>
    </collision>
  </link>
  <link name="shoulder">
    <collision>
      <origin xyz="0 0 0.08" rpy="0 0 0"/>
      <geometry><cylinder radius="0.065" length="0.16"/></geometry>
    </collision>
  </link>
  <link name="upper_arm">
    <collision>
      <origin xyz="0 0 0" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.055" length="0.17"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.19"/>
      <geometry><box size="0.07 0.08 0.34"/></geometry>
    </collision>
  </link>
  <link name="forearm">
    <collision>
      <origin xyz="0 0 0" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.048" length="0.12"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.17" rpy="0 0 0"/>
      <geometry><cylinder radius="0.032" length="0.28"/></geometry>
    </collision>
  </link>
  <link name="hand">
    <collision>
      <origin xyz="0 0 0.04"/>
      <geometry><box size="0.05 0.13 0.05"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.055 0.11"/>
      <geometry><box size="0.025 0.015 0.09"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.055 0.11"/>
      <geometry><box size="0.025 0.015 0.09"/></geometry>
    </collision>
  </link>
  <joint name="turn" type="revolute">
    <parent link="base"/>
    <child link="shoulder"/>
    <origin xyz="0 0 0.1"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.6" upper="2.6" effort="50" velocity="2"/>
  </joint>
  <joint name="lift" type="revolute">
    <parent link="shoulder"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.17"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.5" upper="1.5" effort="50" velocity="2"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0 0 0.38"/>
    <axis xyz="0 1 0"/>
    <limit lower="0.0" upper="2.5" effort="50" velocity="2"/>
  </joint>
  <joint name="wrist" type="revolute">
    <parent link="forearm"/>
    <child link="hand"/>
    <origin xyz="0 0 0.31"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.6" upper="1.6" effort="50" velocity="2"/>
  </joint>
</robot>
