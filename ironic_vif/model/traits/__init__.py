"""Choosing and bonding NICs by rules."""
