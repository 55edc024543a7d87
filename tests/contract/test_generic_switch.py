"""What the fake must share with Neutron and networking-generic-switch.

``tests/peers/test_generic_switch_contract.py`` runs these classes on the real ones.
"""

import pytest

from tests.contract.test_neutron import ACTIVE, UNBIND, UNBOUND, refusal
from tests.support.lab import PHYSNET

BOUND_DOWN = ("DOWN", "other")


def statuses(site, *vifs):
    return [site.read(vif)["status"] for vif in vifs]


class TestSwitch:
    def test_a_bind_plugs_and_an_unbind_or_a_delete_unplugs(self, site):
        (binding, link), vif = site.cabled(), site.vif()
        site.update(vif, binding)
        assert site.read(vif)["binding:vif_details"]["bound_drivers"] == {"0": "genericswitch"}
        site.update(vif, UNBIND)
        assert site.read(vif)["binding:vif_details"] == {}
        site.update(vif, binding)
        site.delete(vif).ok()
        assert site.commands(link) == ["plug", "unplug"] * 2

    def test_a_new_link_unplugs_the_old_one(self, site):
        (first, old), (second, new) = site.cabled(), site.cabled()
        site.update(site.vif(**first), second)
        assert (site.commands(old), site.commands(new)) == (["plug", "unplug"], ["plug"])

    def test_the_commit_comes_before_the_plug(self, site):
        (binding, link), vif = site.cabled(), site.vif()
        seen = site.revision(vif)
        with site.lagging(link, site.update, vif, binding):
            assert (site.state(vif), site.commands(link)) == (BOUND_DOWN, [])
            assert site.revision(vif) > seen
        assert (site.state(vif), site.commands(link)) == (ACTIVE, ["plug"])

    def test_a_slow_plug_lands_after_a_later_unplug(self, site):
        (binding, link), vif = site.cabled(), site.vif()
        with site.lagging(link, site.update, vif, binding):
            site.update(vif, UNBIND)
        assert (site.state(vif), site.commands(link)) == (UNBOUND, ["unplug", "plug"])

    def test_a_slow_unplug_lands_after_a_later_plug(self, site):
        binding, link = site.cabled()
        vif = site.vif(**binding)
        with site.lagging(link, site.update, vif, UNBIND):
            assert site.state(vif) == UNBOUND
            site.update(vif, binding)
        assert (site.state(vif), site.commands(link)) == (ACTIVE, ["plug", "plug", "unplug"])

    def test_a_port_is_gone_before_its_unplug(self, site):
        binding, link = site.cabled()
        vif = site.vif(**binding)
        with site.lagging(link, site.delete, vif):
            assert (site.read(vif), site.commands(link)) == (None, ["plug"])
        assert site.commands(link) == ["plug", "unplug"]

    def test_a_slow_plug_makes_a_later_binding_active(self, site):
        (first, old), (second, new), vif = site.cabled(), site.cabled(), site.vif()
        with site.lagging(old, site.update, vif, first):
            site.update(vif, UNBIND)
            with site.refusing():
                assert site.put(vif, second).status == 500
        assert (site.state(vif), site.commands(new)) == (ACTIVE, [])

    def test_a_refused_plug_is_a_500_after_the_commit(self, site):
        (binding, link), vif = site.cabled(), site.vif()
        with site.refusing():
            reply = site.put(vif, binding)
        assert refusal(reply) == (500, "GenericSwitchNetmikoConnectError")
        assert reply.error["message"].startswith("Failed to connect to Netmiko switch.")
        assert (site.state(vif), site.commands(link)) == (BOUND_DOWN, [])
        assert binding.items() <= site.read(vif).items()

    def test_any_update_of_a_port_that_is_down_plugs_again_and_hides_a_refusal(self, site):
        (binding, link), vif = site.cabled(), site.vif()
        with site.refusing():
            assert [site.put(vif, binding).status for _ in range(2)] == [500, 200]
        site.update(vif, binding)
        assert (site.state(vif), site.commands(link)) == (ACTIVE, ["plug"])

    def test_a_port_whose_plug_is_refused_is_not_created(self, site):
        network = site.lab.network()
        with site.refusing():
            body = {"port": {"network_id": network, **site.binding()}}
            assert site.api.post("/v2.0/ports", body).status == 500
        assert site.lab.neutron_ports(network_id=network) == []

    def test_a_refused_unplug_is_hidden(self, site):
        (first, one), (second, other) = site.cabled(), site.cabled()
        unbound, deleted = site.vif(**first), site.vif(**second)
        with site.refusing():
            site.update(unbound, UNBIND)
            site.delete(deleted).ok()
        assert (site.state(unbound), site.read(deleted)) == (UNBOUND, None)
        assert site.commands(one) == site.commands(other) == ["plug"]


class TestDisabledPorts:
    def test_a_disabled_port_is_plugged_but_down_until_it_is_enabled(self, site):
        (binding, link), vif = site.cabled(), site.vif(admin_state_up=False)
        site.update(vif, binding)
        assert (site.state(vif), site.commands(link)) == (BOUND_DOWN, ["plug"])
        site.lab.enable(vif)
        assert (site.state(vif), site.commands(link)) == (ACTIVE, ["plug", "plug"])

    def test_a_live_port_stays_active(self, site):
        binding, link = site.cabled()
        vif = site.vif(**binding)
        site.lab.disable(vif)
        assert site.read(vif)["admin_state_up"] is False
        assert (site.state(vif), site.commands(link)) == (ACTIVE, ["plug"])
        assert [e["status"] for e in site.events_until_deletion(vif)] == ["ACTIVE", "DELETED"]


class TestOverlays:
    @pytest.mark.parametrize("kind", ["vxlan", "geneve"])
    def test_only_the_segments_show_the_vlan_and_only_while_a_port_is_bound(self, site, kind):
        network = site.lab.overlay(kind)
        vifs = [site.vif(network_id=network) for _ in range(2)]
        assert site.lab.vlans(network) == {}
        for vif in vifs:
            binding = site.binding()
            binding["binding:profile"]["physical_network"] = PHYSNET
            site.update(vif, binding)
            assert site.state(vif) == ACTIVE
        vlans = site.lab.vlans(network)
        assert (list(vlans), vlans[PHYSNET] in range(1, 4095)) == ([PHYSNET], True)
        shown = site.api.get(f"/v2.0/networks/{network}").ok()["network"]
        assert (shown["provider:network_type"], "segments" in shown) == (kind, False)
        site.update(vifs[0], UNBIND)
        assert site.lab.vlans(network) == vlans
        site.update(vifs[1], UNBIND)
        assert site.lab.vlans(network) == {}


class TestTrunks:
    def test_a_subport_may_have_the_vlan_of_its_parent(self, site):
        network = site.lab.network(**{"provider:segmentation_id": 777})
        parent, (binding, link) = site.vif(network_id=network), site.cabled()
        site.lab.trunk(parent, {777: site.vif()})
        site.update(parent, binding)
        assert (site.state(parent), site.tags(link)) == (ACTIVE, {777})

    @pytest.fixture
    def trunked(self, site):
        """A parent, its trunk, and its subport with the tag 200."""
        parent, subport = site.vif(), site.vif()
        return parent, site.lab.trunk(parent, {200: subport}), subport

    def test_only_the_parent_tells_of_the_trunk(self, site, trunked):
        parent, trunk, subport = trunked
        shown = site.read(subport)
        entry = {"port_id": subport, "segmentation_type": "vlan", "segmentation_id": 200}
        details = {"trunk_id": trunk, "sub_ports": [{**entry, "mac_address": shown["mac_address"]}]}
        assert site.read(parent)["trunk_details"] == details
        listed = site.lab.neutron_ports(id=parent, fields="trunk_details")
        assert listed == [{"trunk_details": details}]
        assert ("trunk_details" in shown, shown["device_owner"]) == (False, "")
        [found] = site.api.get(f"/v2.0/trunks?port_id={parent}").ok()["trunks"]
        assert (found["id"], found["sub_ports"]) == (trunk, [entry])

    def test_subports_turn_active_with_the_parent_and_stay_so(self, site, trunked):
        (parent, trunk, subport), (binding, link) = trunked, site.cabled()
        with site.lagging(link, site.update, parent, binding):
            assert statuses(site, parent, subport) == ["DOWN", "DOWN"]
        assert statuses(site, parent, subport) == ["ACTIVE", "ACTIVE"]
        assert site.tags(link) == {200}
        assert site.api.get(f"/v2.0/trunks/{trunk}").ok()["trunk"]["status"] == "DOWN"
        site.update(parent, UNBIND)
        assert site.state(subport) == ("ACTIVE", "unbound")

    def test_a_live_trunk_changes_without_moving_its_parent(self, site, trunked):
        (parent, trunk, old), (binding, link), new = trunked, site.cabled(), site.vif()
        site.update(parent, binding)
        seen = site.revision(parent)
        assert len(site.lab.add_subports(trunk, {201: new}).ok()["sub_ports"]) == 2
        assert (site.tags(link), statuses(site, new)) == ({200, 201}, ["ACTIVE"])
        site.lab.remove_subports(trunk, old).ok()
        assert (site.tags(link), statuses(site, old)) == ({201}, ["ACTIVE"])
        assert (site.state(parent), site.revision(parent)) == (ACTIVE, seen)

    def test_a_subport_that_the_switch_refused_stays_down(self, site, trunked):
        (parent, trunk, _), refused, taken = trunked, site.vif(), site.vif()
        site.update(parent, site.binding())
        with site.refusing():
            site.lab.add_subports(trunk, {201: refused}).ok()
        site.lab.add_subports(trunk, {202: taken}).ok()
        assert statuses(site, refused, taken) == ["DOWN", "ACTIVE"]

    def test_only_a_bare_metal_subport_sends_an_event(self, site, trunked):
        (parent, trunk, silent), heard = trunked, site.vif(**{"binding:vnic_type": "baremetal"})
        site.lab.add_subports(trunk, {201: heard}).ok()
        site.update(parent, site.binding())
        site.api.delete(f"/v2.0/trunks/{trunk}").ok()
        assert [e["status"] for e in site.events_until_deletion(heard)] == ["ACTIVE", "DELETED"]
        assert site.relay.events_of(silent) == []

    def test_refusals(self, site, trunked):
        parent, trunk, subport = trunked
        other = site.lab.trunk(site.vif())
        replies = {
            (409, "PortInUseAsTrunkParent"): site.delete(parent),
            (409, "PortInUseAsSubPort"): site.delete(subport),
            (409, "TrunkPortInUse"): site.lab.add_subports(other, {201: subport}),
            (409, "DuplicateSubPort"): site.lab.add_subports(trunk, {200: site.vif()}),
            (404, "SubPortNotFound"): site.lab.remove_subports(other, subport),
        }
        assert [refusal(reply) for reply in replies.values()] == list(replies)
