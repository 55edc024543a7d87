"""Without Neutron an event is believed, so one about something else must be ignored."""

import types

import pytest

from tests.support.lab import fresh_mac, fresh_name
from tests.support.vifs import ASYNC, event, mac_of, post_events, record, refusal

REPORTS = {
    "bind": ("bind_port", "ACTIVE"),
    "failed bind": ("bind_port", "ERROR"),
    "unbind": ("unbind_port", "DOWN"),
    "delete": ("delete_port", "DELETED"),
}


@pytest.fixture
def moved(lab, api):
    """A VIF that was on node A, and is now binding on node B."""
    vif, name = fresh_name("vif"), fresh_name("a")
    a, b = (
        lab.node(network_interface="standalone", name=name),
        lab.node(network_interface="standalone"),
    )
    macs = [mac_of(api, lab.port(node)) for node in (a, b)]
    for node in (a, b):
        lab.set_target(node, "tenant")
    lab.attach(a, vif, ASYNC).ok()
    marks_of_a = {
        "mac": {"mac_address": macs[0].upper()},
        "device": {"device_id": a},
        "host": {"binding:host_id": a},
        "name": {"binding:host_id": name},
        "generation": {"generation": record(api, vif)["generation"]},
    }
    post_events(api, event(vif))
    lab.detach(a, vif, ASYNC).ok()
    post_events(api, event(vif, "unbind_port", "DOWN"))
    lab.attach(b, vif, ASYNC).ok()
    return types.SimpleNamespace(vif=vif, node=b, mac=macs[1], marks_of_a=marks_of_a)


@pytest.mark.parametrize("state", ["binding", "active", "detaching"])
def test_an_event_about_the_earlier_node_changes_nothing(lab, api, moved, state):
    if state != "binding":
        post_events(api, event(moved.vif))
    if state == "detaching":
        lab.detach(moved.node, moved.vif, ASYNC).ok()
    before = record(api, moved.vif)

    for mark in moved.marks_of_a.values():
        for report in REPORTS.values():
            post_events(api, {**event(moved.vif, *report), **mark})

            assert record(api, moved.vif) == before, (mark, report)
    assert before["state"] == state


def test_an_event_that_names_the_present_nic_node_and_generation_counts(lab, api, moved):
    marks = {
        "mac_address": moved.mac,
        "device_id": fresh_name("an-instance"),
        "binding:host_id": moved.node,
        "generation": record(api, moved.vif)["generation"],
    }
    post_events(api, {**event(moved.vif), **marks})
    assert lab.vif_state(moved.vif) == "active"


def test_a_bond_is_named_by_any_member(lab, api):
    node, vif, mac = lab.node(network_interface="standalone"), fresh_name("vif"), fresh_mac()
    lab.port(node, portgroup_uuid=lab.group(node, members=1), address=mac)
    lab.set_target(node, "tenant")
    lab.attach(node, vif, ASYNC).ok()
    post_events(api, {**event(vif), "mac_address": mac})
    assert lab.vif_state(vif) == "active"


@pytest.mark.parametrize("status", ["FAILED", "ERROR"])
def test_a_failed_unbind_frees_nothing(lab, api, moved, status):
    post_events(api, event(moved.vif))
    lab.detach(moved.node, moved.vif, ASYNC).ok()
    post_events(api, event(moved.vif, "unbind_port", status))
    assert (lab.vif_state(moved.vif), lab.vifs(moved.node)) == ("detaching", [moved.vif])


def test_the_generation_rises_with_each_bind_and_unbind_of_a_vif_id(lab, moved):
    entries = lab.history(vif=moved.vif)
    asked = [each for each in entries if each["state"] in ("binding", "detaching")]
    assert [each["state"] for each in asked] == ["binding", "detaching", "binding"]
    assert asked[0]["generation"] < asked[1]["generation"] < asked[2]["generation"]


def test_a_repeated_detach_keeps_the_generation_that_the_controller_was_given(lab, api, moved):
    lab.detach(moved.node, moved.vif, ASYNC).ok()
    given = {"generation": record(api, moved.vif)["generation"]}
    lab.detach(moved.node, moved.vif, ASYNC).ok()
    post_events(api, {**event(moved.vif, "unbind_port", "DOWN"), **given})
    assert lab.vif_state(moved.vif) is None


@pytest.mark.parametrize("generation", ["7", 1.5, True])
def test_a_generation_that_is_no_whole_number_is_refused(api, generation):
    reply = api.post("/v1/events", {"events": [{**event("blue"), "generation": generation}]})
    assert refusal(reply) == (400, "invalid")
    assert "generation" in reply.error["faultstring"]
