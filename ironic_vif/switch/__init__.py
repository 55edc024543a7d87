"""Talk to switches: apply a batch of port states, and read ports back."""
