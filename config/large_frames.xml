<?xml version="1.0" encoding="UTF-8"?>
<!-- Gives Fast DDS enough shared memory for depth images. Its default, 512 kB, holds less than one.
     Start the sensor's driver with this file's path in FASTDDS_DEFAULT_PROFILES_FILE, or before
     Kilted in FASTRTPS_DEFAULT_PROFILES_FILE. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>33554432</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_frames" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
