"""What runs inside Ironic: a thin client of the service, which it never imports."""
