"""What the fake, set to ``ovn``, must share with Neutron and OVN.

``tests/peers/test_ovn_contract.py`` runs these classes on the real ones. OVN reports from a
queue, so each status is awaited.
"""

import pytest

from tests.contract.test_generic_switch import BOUND_DOWN
from tests.contract.test_neutron import ACTIVE
from tests.support.http import eventually


@pytest.fixture
def site(site):
    site.neutron.configure(ovn=True, gateway=False)
    return site


def reaches(site, vif, state):
    return eventually(lambda: site.state(vif) == state, 90)


class TestOvn:
    def test_a_plugged_port_is_active_only_while_there_is_a_gateway(self, site):
        (binding, link), vif = site.cabled(), site.vif()
        site.update(vif, binding)
        assert (site.state(vif), set(site.commands(link))) == (BOUND_DOWN, {"plug"})
        with site.gateway():
            assert reaches(site, vif, ACTIVE)
        assert reaches(site, vif, BOUND_DOWN)
        with site.gateway():
            assert reaches(site, vif, ACTIVE)
        assert binding.items() <= site.read(vif).items()
        assert set(site.commands(link)) == {"plug"}

    def test_a_live_port_is_down_while_it_is_disabled(self, site):
        (binding, link), vif = site.cabled(), site.vif()
        with site.gateway():
            site.update(vif, binding)
            assert reaches(site, vif, ACTIVE)
            site.lab.disable(vif)
            assert reaches(site, vif, BOUND_DOWN)
            site.lab.enable(vif)
            assert reaches(site, vif, ACTIVE)
        assert set(site.commands(link)) == {"plug"}

    def test_subports_are_marked_only_while_the_parent_is_not_bare_metal(self, site):
        parent, early, late = site.vif(), site.vif(), site.vif()
        trunk = site.lab.trunk(parent, {200: early})
        site.update(parent, site.binding())
        site.lab.add_subports(trunk, {201: late}).ok()
        marked = {
            "device_owner": "trunk:subport",
            "binding:vif_type": "ovs",
            "binding:profile": {"parent_name": parent, "tag": 200},
        }
        assert marked.items() <= site.read(early).items()
        unmarked = {"device_owner": "", "binding:vif_type": "unbound", "binding:profile": {}}
        assert unmarked.items() <= site.read(late).items()

    def test_a_subport_turns_active_under_a_parent_that_is_down(self, site):
        parent, subport = site.vif(), site.vif(**{"binding:vnic_type": "baremetal"})
        site.update(parent, {"binding:vnic_type": "baremetal"})
        site.lab.trunk(parent, {200: subport})
        site.update(parent, site.binding())
        eventually(lambda: "ACTIVE" in [e["status"] for e in site.relay.events_of(subport)])
        assert site.state(parent) == BOUND_DOWN
