"""What network interfaces are written against, and the interfaces themselves."""
