"""How records are shown, and the types of the answers."""
