"""Where the applied wiring is not today's, it goes first. Nothing is active on an old link."""

import pytest

from tests.support.http import eventually
from tests.support.lab import fresh_name, link
from tests.support.vifs import ASYNC, event, mac_of, patch, post_events, record, refusal


def bound_links(lab, vif):
    return lab.neutron_port(vif)["binding:profile"]["local_link_information"]


class TestNeutron:
    @pytest.fixture
    def recabled_in_error(self, lab, api, neutron):
        """A VIF whose port went down, and whose NIC then got the link `new`."""
        node, vif, old, new = lab.node(), lab.vif(), link(), link()
        port = lab.port(node, local_link_connection=old)
        lab.set_target(node, "tenant")
        lab.attach(node, vif).ok()
        neutron.force(vif, status="DOWN")
        post_events(api, event(vif, status="DOWN"))
        eventually(lambda: lab.vif_state(vif) == "error")
        neutron.reset_calls()
        patch(api, f"/v1/ports/{port}", local_link_connection=new).ok()
        return node, vif, old, new

    @pytest.mark.parametrize("remedy", ["repair", "target"])
    def test_a_vif_in_error_is_not_active_on_its_old_link(
        self, lab, api, neutron, recabled_in_error, remedy
    ):
        node, vif, old, new = recabled_in_error
        neutron.force(vif, status="ACTIVE")
        post_events(api, event(vif))

        eventually(lambda: "DOWN" not in (record(api, vif)["reason"] or ""))
        shown = record(api, vif)
        assert (shown["state"], lab.node_network(node)["state"]) == ("error", "failed")
        assert (shown["links"], neutron.writes(vif)) == ([old], [])
        assert old["port_id"] in shown["reason"]
        assert new["port_id"] in shown["reason"]
        (finding,) = api.get(f"/v1/audit?node={node}").ok()["findings"]
        assert (finding["kind"], finding["vif"]) == ("drift", vif)

        if remedy == "repair":
            api.post("/v1/audit/repair", {"node": node, "findings": [finding["id"]]}).ok()
        else:
            lab.set_target(node, "tenant")

        assert lab.node_network(node, wait="ready")["state"] == "ready"
        assert record(api, vif)["links"] == bound_links(lab, vif) == [new]

    def test_a_vif_in_error_that_is_bound_by_hand_to_todays_link_is_active(
        self, lab, api, neutron, recabled_in_error
    ):
        _, vif, _, new = recabled_in_error
        profile = {**lab.neutron_port(vif)["binding:profile"], "local_link_information": [new]}
        neutron.force(vif, status="ACTIVE", **{"binding:profile": profile})
        post_events(api, event(vif))

        eventually(lambda: lab.vif_state(vif) == "active")
        assert (record(api, vif)["links"], neutron.writes(vif)) == ([new], [])

    def test_the_old_link_of_a_vif_in_error_is_not_given_to_another(self, lab, recabled_in_error):
        node, vif, old, _ = recabled_in_error
        other = lab.vif()
        lab.port(node, local_link_connection=old)

        reply = lab.attach(node, other)

        assert refusal(reply) == (502, "binding_failed")
        assert f"VIF {vif} has not left" in reply.error["faultstring"]
        lab.set_target(node, "tenant")
        lab.attach(node, other).ok()
        assert lab.neutron.switch.carries(old).untagged == lab.neutron_port(other)["network_id"]

    def test_history_shows_the_old_links_go_before_the_new_come(self, lab, api):
        node, vif, old, new = lab.node(), lab.vif(), link(), link()
        port = lab.port(node, local_link_connection=old)
        lab.set_target(node, "tenant")
        lab.attach(node, vif).ok()

        patch(api, f"/v1/ports/{port}", local_link_connection=new).ok()

        steps = [(each["state"], each["links"]) for each in lab.history(vif=vif) if each["state"]]
        assert steps[-3:] == [("unbinding", [old]), ("binding", [new]), ("active", [new])]

    def test_a_bonds_new_name_does_not_interrupt_it(self, lab, api, neutron):
        node, vif = lab.node(), lab.vif()
        group = lab.group(node, members=2)
        lab.set_target(node, "tenant")
        lab.attach(node, vif).ok()
        neutron.reset_calls()

        patch(api, f"/v1/portgroups/{group}", name=fresh_name("bond")).ok()

        assert (lab.vif_state(vif), neutron.writes(vif)) == ("active", [])
        assert api.get(f"/v1/audit?node={node}").ok()["findings"] == []

    def test_a_port_that_moves_into_another_nodes_bond_joins_its_binding(self, lab, api):
        node, vif, cable = lab.node(), lab.vif(), link()
        group, port = lab.group(node, members=1), lab.port(lab.node(), local_link_connection=cable)
        lab.set_target(node, "tenant")
        lab.attach(node, vif).ok()

        patch(api, f"/v1/ports/{port}", node_uuid=node, portgroup_uuid=group).ok()

        assert lab.node_network(node, wait="ready")["state"] == "ready"
        assert bound_links(lab, vif)[1:] == [cable]

    def test_a_hand_over_does_not_call_another_switch_port_ready(self, lab, api, neutron):
        node, elsewhere = lab.node(), link()
        port = lab.port(node)
        binding = {
            "binding:host_id": node,
            "binding:vnic_type": "baremetal",
            "binding:profile": {"local_link_information": [elsewhere]},
        }
        vif = lab.vif(mac_address=mac_of(api, port), **binding)
        path, held = f"/v1/nodes/{node}/network", [{"id": vif, "port_uuid": port}]
        api.put(path, {"managed": False, "target": "tenant", "vifs": held}).ok()
        assert lab.node_network(node, wait="ready")["vifs"][0]["links"] == [elsewhere]

        api.put(path, {"managed": True}).ok()

        assert (lab.node_network(node)["state"], neutron.writes(vif)) == ("failed", [])


@pytest.mark.parametrize("target", ["none", "tenant"])
@pytest.mark.parametrize("kind", ["ports", "portgroups"])
def test_a_nic_cannot_leave_its_vifs_physical_network(lab, api, neutron, kind, target):
    node, vif = lab.node(), lab.vif()
    path = f"/v1/{kind}/{lab.port(node) if kind == 'ports' else lab.group(node, members=2)}"
    lab.set_target(node, target)
    lab.attach(node, vif).ok()
    before = api.get(path).ok()
    neutron.reset_calls()

    reply = patch(api, path, physical_network="physnet2")

    assert refusal(reply) == (400, "no_usable_nic")
    assert "physnet2, not physnet1" in reply.error["faultstring"]
    assert (api.get(path).ok(), neutron.writes(vif)) == (before, [])


def test_a_nic_can_go_to_another_physical_network_of_its_vif(lab, api):
    node, network = lab.node(), lab.network()
    lab.segment(network, "physnet2")
    port, vif = lab.port(node), lab.vif(network_id=network)
    lab.set_target(node, "tenant")
    lab.attach(node, vif).ok()

    patch(api, f"/v1/ports/{port}", physical_network="physnet2").ok()

    assert lab.neutron_port(vif)["binding:profile"]["physical_network"] == "physnet2"
    assert lab.vif_state(vif) == "active"


class TestStandalone:
    @pytest.fixture
    def node(self, lab):
        node = lab.node(network_interface="standalone")
        lab.set_target(node, "tenant")
        return node

    def replace(self, api, vif, old, new):
        """Play the controller while the links `old` give way to `new`."""
        eventually(lambda: record(api, vif)["state"] == "unbinding")
        leaving = record(api, vif)
        assert leaving["links"] == old
        # The report on the old links comes late.
        post_events(api, event(vif))
        assert record(api, vif)["state"] == "unbinding"
        post_events(api, event(vif, "unbind_port", "DOWN"))
        coming = record(api, vif)
        assert (coming["state"], coming["links"]) == ("binding", new)
        assert coming["generation"] > leaving["generation"]
        post_events(api, event(vif))
        assert record(api, vif)["state"] == "active"

    @pytest.mark.parametrize("state", ["binding", "active"])
    def test_a_recabled_nic(self, lab, api, node, background, state):
        vif, old, new = fresh_name("vif"), link(), link()
        port = lab.port(node, local_link_connection=old)
        lab.attach(node, vif, ASYNC).ok()
        if state == "active":
            post_events(api, event(vif))

        change = background(patch, api, f"/v1/ports/{port}", local_link_connection=new)

        self.replace(api, vif, [old], [new])
        change.result().ok()
        assert lab.vifs(node) == [vif]
        steps = [(each["state"], each["links"]) for each in lab.history(vif=vif) if each["state"]]
        assert steps[-3:] == [("unbinding", [old]), ("binding", [new]), ("active", [new])]

    def test_a_switch_port_is_cleared_before_another_vif_gets_it(self, lab, api, node, background):
        first, second, old = fresh_name("vif"), fresh_name("vif"), link()
        port = lab.port(node, local_link_connection=old)
        lab.attach(node, first, ASYNC).ok()
        change = background(patch, api, f"/v1/ports/{port}", local_link_connection=link())
        eventually(lambda: record(api, first)["state"] == "unbinding")
        lab.port(node, local_link_connection=old)

        lab.attach(node, second, ASYNC).ok()

        waiting = record(api, second)
        assert waiting["state"] == "attaching"
        assert f"VIF {first} has not left" in waiting["reason"]
        post_events(api, event(first, "unbind_port", "DOWN"), event(first))
        eventually(lambda: record(api, second)["state"] == "binding")
        change.result().ok()

    def test_a_member_that_leaves_its_bond(self, lab, api, node, background):
        vif, group, links = fresh_name("vif"), lab.group(node), [link(), link()]
        ports = [lab.port(node, portgroup_uuid=group, local_link_connection=each) for each in links]
        lab.attach(node, vif, ASYNC).ok()
        post_events(api, event(vif))

        removal = [{"op": "remove", "path": "/portgroup_uuid"}]
        change = background(api.patch, f"/v1/ports/{ports[0]}", removal)

        self.replace(api, vif, links, links[1:])
        change.result().ok()

    def test_a_vif_in_error_is_not_active_on_its_old_link(self, lab, api, node):
        vif, old, new = fresh_name("vif"), link(), link()
        port = lab.port(node, local_link_connection=old)
        lab.attach(node, vif, ASYNC).ok()
        post_events(api, event(vif), event(vif, "unbind_port", "DOWN"))
        patch(api, f"/v1/ports/{port}", local_link_connection=new).ok()

        post_events(api, event(vif))

        assert lab.vif_state(vif) == "error"
        lab.set_target(node, "tenant", wait=False)
        self.replace(api, vif, [old], [new])
