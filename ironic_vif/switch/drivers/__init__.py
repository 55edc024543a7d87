"""The switch drivers that come with ironic-vif."""
