"""The loops that run per triangle or per configuration, in C++. Private to this package."""
