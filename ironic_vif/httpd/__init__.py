"""The built-in HTTP server, and all that reaches into cheroot."""
