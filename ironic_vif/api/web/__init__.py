"""The HTTP machinery, which knows no resource."""
