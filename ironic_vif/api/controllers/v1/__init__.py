"""Version 1 of the API: a module for each resource. api/routes.py gives their paths."""
