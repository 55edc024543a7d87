"""Whatever a plug-in's steps do, they leak nothing and hold up no other node."""

from pathlib import Path

import pytest

from tests.support.http import eventually
from tests.support.lab import fresh_mac, fresh_name, link
from tests.support.processes import declare_entry_points
from tests.support.service import deployed
from tests.support.vifs import ASYNC, refusal

GUESTS = {name.lower(): f"guest_interfaces:{name}" for name in ("Slotted", "Polling", "Flaky")}
OPTIONS = {"conductor": {"max_binds_per_switch": 2, "bind_timeout": 4, "poll_interval": 0.1}}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    declare_entry_points(site, {"ironic_vif.network_interfaces": GUESTS})
    with deployed(OPTIONS, env={"PYTHONPATH": f"{site}:{Path(__file__).parent / 'guests'}"}) as it:
        yield it.lab


def live(lab, interface, **cable):
    node = lab.node(network_interface=interface)
    lab.port(node, local_link_connection=link(**cable))
    lab.set_target(node, "tenant")
    return node


@pytest.mark.parametrize(
    "calls",
    [
        ["take_turn", "commit"],
        ["commit", "take_turn"],
        ["take_turn"],
        ["take_turn", "take_turn", "commit", "take_turn"],
    ],
    ids=", ".join,
)
def test_switch_slots_are_freed_in_any_order_of_calls(lab, calls):
    switch = fresh_mac()
    pairs = [(live(lab, "slotted", switch_id=switch), fresh_name("vif")) for _ in range(3)]

    assert [lab.attach(node, vif, calls=calls).status for node, vif in pairs] == [204] * 3
    assert [lab.detach(node, vif).status for node, vif in pairs] == [204] * 3


def test_a_slow_poll_does_not_hold_up_other_nodes_events(lab, tmp_path):
    polling, slow = tmp_path / "polling", fresh_name("vif")
    other, vif = live(lab, "neutron", port_id="late:0.1"), lab.vif()
    lab.attach(live(lab, "polling"), slow, ASYNC, file=str(polling)).ok()
    eventually(lambda: polling.exists() and polling.read_text())

    try:
        assert polling.read_text().startswith("reconcile")
        assert lab.attach(other, vif).status == 204
    finally:
        polling.unlink()


def test_a_bind_that_polls_for_ever_ends_at_its_deadline(lab):
    node, vif = lab.node(network_interface="polling"), fresh_name("vif")
    lab.port(node)
    lab.attach(node, vif).ok()

    lab.set_target(node, "tenant", wait=False)

    network = lab.node_network(node, wait="ready")
    assert (network["state"], network["vifs"][0]["state"]) == ("failed", "attached")
    assert "in time" in network["reason"]


def test_a_passing_failure_is_tried_again_until_the_deadline(lab):
    assert lab.attach(live(lab, "flaky"), fresh_name("vif"), failures=2).status == 204

    vif = fresh_name("vif")
    assert refusal(lab.attach(live(lab, "flaky"), vif, failures=999)) == (504, "binding_timed_out")
    eventually(lambda: lab.vif_state(vif) is None)
