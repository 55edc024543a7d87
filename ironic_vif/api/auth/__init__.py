"""Who is calling: one module for each [DEFAULT] auth_strategy."""
