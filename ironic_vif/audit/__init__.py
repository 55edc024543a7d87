"""Compare the records with Neutron, the switches and each other. It changes none of them."""
