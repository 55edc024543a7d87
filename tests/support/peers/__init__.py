"""Real OpenStack projects from PyPI, each in its own virtual environment."""
