"""The tree of Pecan controllers. routes.py lists what it serves."""
