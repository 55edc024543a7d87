"""The audit and its repairs, as an API process runs them."""
