"""Waiting for a conductor's reply, and for the work that it began."""
