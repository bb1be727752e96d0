"""What each kind of commander asks for, as a joint velocity for each step."""
