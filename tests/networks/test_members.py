"""A VIF on a network, as its node changes hands and as its own keys change."""

from tests.support.lab import fresh_name
from tests.support.networks import addresses, create, join
from tests.support.vifs import patch


def test_the_right_to_an_operators_network_does_not_pass_with_the_node(site, root, blue):
    network = create(root, shared_with=["blue"]).ok()
    chosen, given = (site.node("switch", owner="blue") for _ in range(2))
    join(blue, chosen, network)
    join(root, given, network)

    for field in ("lessee", "owner"):
        assert patch(root.api, f"/v1/nodes/{chosen}", **{field: "red"}).status == 400
    patch(root.api, f"/v1/nodes/{given}", owner="red").ok()


def test_a_vif_that_now_names_the_vlan_takes_nothing_from_the_network(site, root):
    network, node = create(root, cidr="10.0.0.0/24").ok(), site.node("switch")
    root.attach(node, vif := fresh_name("vif"), network=network["name"]).ok()

    plain = {"id": vif, "vlan": network["vlan"], "addresses": ["192.0.2.9/24"]}
    [shown] = root.set_target(node, "tenant", vifs=[plain])["vifs"]

    assert (addresses(shown), shown["network"]["id"]) == (["192.0.2.9"], network["uuid"])
