"""The release number, in one place for the build and for every summary."""

__version__ = "0.2.0"
