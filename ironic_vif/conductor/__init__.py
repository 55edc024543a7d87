"""The conductor: admits requests, converges nodes, handles events."""
