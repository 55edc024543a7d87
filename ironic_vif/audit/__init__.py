"""Compare the records with Neutron and with each other. Nothing here writes."""
