"""Attach cloud virtual interfaces to bare-metal NICs."""
