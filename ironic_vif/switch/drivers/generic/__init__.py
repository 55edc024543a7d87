"""Switches of many vendors over SSH, with the commands of networking-generic-switch (NGS)."""
