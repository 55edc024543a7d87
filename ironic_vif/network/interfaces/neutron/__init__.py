"""The interface that binds VIFs in Neutron."""
