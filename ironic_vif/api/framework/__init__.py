"""What joins the controllers to Pecan, WSME and OpenAPI."""
