"""The page for switches that the service manages."""

import shlex

import pytest

from tests.support.cli import Cli
from tests.support.fake_switch import FakeSwitch
from tests.support.switch_nodes import node_on

pytestmark = pytest.mark.browser

MAC = "52:00:00:00:00:0a"


@pytest.fixture
def leaf(start_service):
    """A switch with the nodes n1 to n3. The link of n3 gives only the switch's MAC address."""
    with FakeSwitch("leaf1") as switch:
        config = {"switch": {"check_interval": 0.5}, **switch.section(mac_address=MAC)}
        switch.service = start_service(config, neutron=False, env=switch.env)
        lab = switch.service.lab
        for number in (1, 2, 3):
            switch.set(f"swp{number}", 999)
        for number in (1, 2):
            node_on(lab, switch, f"swp{number}", name=f"n{number}")
        node_on(lab, switch, name="n3")
        lab.port(
            lab.api.get("/v1/nodes/n3").ok()["uuid"],
            local_link_connection={"switch_id": MAC, "port_id": "swp3"},
        )
        lab.attach("n1", "web-1", vlan=100).ok()
        lab.attach("n1", "storage-1", vlan=200, tagged=True).ok()
        lab.attach("n3", "web-3", vlan=100).ok()
        yield switch


def test_drift_is_shown_and_its_remedy_works(any_page, leaf, faults_of_access):
    page, url = any_page, leaf.service.url
    page.open(url, node="n3")
    page.click(".switch-port a", MAC)
    page.is_focused_on("h1", "leaf1")
    page.sees(".jack.good", "1 100+")
    page.sees(".jack.good", "3 100")
    page.sees("td.seen", "100 + 200 tagged")
    assert page.texts("td.port") == ["swp1", "swp2", "swp3", "up1"]

    leaf.set("swp1", 300)
    leaf.set("swp2", 100)

    page.sees("#ports", "4 ports · 2 with drift")
    page.sees(".jack.bad", "1")
    page.sees(".jack.warn", "2")
    page.sees("td.drift", "leaf1 port swp1 has VLAN 300")
    assert page.fits_the_width()
    assert faults_of_access(page) == []

    for line in page.texts("td.drift code"):
        Cli(url).ok(*shlex.split(line)[1:])
    assert (leaf.vlans("swp1"), leaf.vlans("swp2")) == ((100, {200}), (None, set()))
    page.sees(".jack.idle", "2")


def test_an_unreachable_switch_needs_attention(page, leaf):
    page.open(leaf.service.url, view="switches")
    assert page.texts(".switches a") == ["leaf1 3 cables · managed by fake"]

    leaf.down = True

    page.sees(".switches a", "leaf1 unreachable")
    page.click("nav a", "Attention 1")
    page.sees(".problem", "leaf1 Unreachable")
    page.click(".problem a", "leaf1")
    page.sees("#reason", "cannot be reached")
    page.sees("th", "Last seen")
