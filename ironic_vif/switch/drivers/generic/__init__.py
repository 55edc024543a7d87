"""Switches over SSH, with the keys and the connections of networking-generic-switch (NGS)."""
