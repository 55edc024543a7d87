"""Network interfaces, NIC selection and the Neutron client."""
