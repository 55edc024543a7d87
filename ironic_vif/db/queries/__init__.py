"""What the API asks of the database: a module for each resource, from filters to records."""
