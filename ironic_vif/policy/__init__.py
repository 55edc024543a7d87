"""Who may do what. The API and the conductor ask the same policy."""
