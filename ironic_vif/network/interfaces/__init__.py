"""The network interfaces that come with the service."""
