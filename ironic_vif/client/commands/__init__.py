"""The commands. setup.cfg gives each its name."""
