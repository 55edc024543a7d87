"""The kinds of VIF that a node with one NIC must refuse."""


def wrong_vifs(taken_id, refused_vlan):
    """Each is a list of VIFs whose last is wrong, and a piece of the cause."""
    return (
        ([{"vlan": refused_vlan}], f"VLAN {refused_vlan}"),
        ([{"vlan": 120, "physical_network": "physent1"}], "not physent1"),
        ([{"vlan": 120, "id": taken_id}], "is attached to node"),
        ([{"vlan": 120}, {"vlan": 121}], "already carries"),
    )
