"""The one Neutron client, and what a Neutron port should look like. It knows no task."""
