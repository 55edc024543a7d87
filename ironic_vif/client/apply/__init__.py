"""Bring many nodes to the VIFs, target and lessee that a file declares."""
