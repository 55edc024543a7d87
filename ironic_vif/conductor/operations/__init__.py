"""What a request may do to a node. Each operation changes a task, and may run more than once."""
