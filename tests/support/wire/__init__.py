"""Switches, servers and Neutron's agents in network namespaces. It needs root."""
