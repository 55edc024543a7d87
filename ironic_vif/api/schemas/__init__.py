"""What the bodies of requests may hold."""
