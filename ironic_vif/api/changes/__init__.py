"""From a request's body to the change of the inventory that is stored."""
