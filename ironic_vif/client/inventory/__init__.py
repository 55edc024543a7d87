"""Inventories: read from a file or a cloud, sent to the service, and written out again."""
