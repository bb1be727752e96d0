"""Drives the monitor through seeded random histories whose truth is known, without DDS."""
