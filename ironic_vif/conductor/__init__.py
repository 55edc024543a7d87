"""The conductor: admits requests, reconciles nodes, handles events."""
