"""Check what a deployment depends on, and give a remedy for each failure."""
