"""One request: its context, route, microversion, body and page."""
