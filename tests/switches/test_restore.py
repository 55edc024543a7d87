"""After a restore of an older backup, no server is put back on a network that it has left."""

import shutil

import pytest

from tests.support import processes
from tests.support.cli import Cli
from tests.support.fake_switch import CLOSED, UPLINK
from tests.support.http import eventually
from tests.support.service import sqlite_file
from tests.support.switch_nodes import attach, findings, node_on
from tests.support.vifs import patch, refusal


@pytest.fixture
def site(own_switches):
    return own_switches({}, mode="embedded", database="sqlite")


def dbsync(service, *words):
    program = processes.command("ironic-vif-dbsync")
    processes.run(program, "--config-file", service.config_file, *words)


def back_up(service):
    dbsync(service, "backup", service.directory / "backup")


def by_the_command(service):
    for mark in service.directory.glob("watermark-*"):
        mark.unlink()
    dbsync(service, "restore", service.directory / "backup")


def behind_its_back(service):
    """As MariaDB and PostgreSQL are restored."""
    shutil.copy(service.directory / "backup", sqlite_file(service))


def restore(service, how=by_the_command):
    service.stop()
    how(service)
    service.start()


def strays(lab):
    found = lab.api.get("/v1/audit").ok()["findings"]
    return [each["detail"].split(",")[0] for each in found if each["kind"] == "stray_vlan"]


@pytest.mark.parametrize("how", [by_the_command, behind_its_back])
def test_work_that_the_backup_caught_waits_for_the_operator(site, how):
    service, switch = site
    lab, ports = service.lab, [switch.add_port() for _ in range(3)]
    left, kept = (node_on(lab, switch, port, target="none") for port in ports[:2])
    steady = attach(lab, node_on(lab, switch, ports[2]), 102)
    switch.down = True
    for node, vif, vlan in ((left, "left", 100), (kept, "kept", 101)):
        lab.attach(node, vif, vlan=vlan).ok()
        lab.set_target(node, "tenant", wait=False)
    back_up(service)
    switch.down = False
    eventually(lambda: lab.vif_state("left") == lab.vif_state("kept") == "active")
    lab.detach(left, "left").ok()
    writes = len(switch.writes)

    restore(service, how)

    eventually(lambda: lab.api.get(f"/v1/switches/{switch.name}").ok()["reachable"])
    assert [each["kind"] for each in findings(lab, left)] == ["restored"]
    assert {each["uuid"] for each in lab.api.get("/v1/attention").ok()["nodes"]} == {left, kept}
    assert refusal(lab.attach(left, "more", vlan=200, tagged=True)) == (403, "node_restored")
    for reply in (
        lab.api.put(f"/v1/nodes/{left}/network", {"lessee": "red", "vifs": []}),
        patch(lab.api, f"/v1/nodes/{left}", lessee="red"),
    ):
        assert refusal(reply) == (403, "node_restored")
    assert (len(switch.writes), lab.vif_state(steady)) == (writes, "active")

    lab.set_target(left, "none")
    lab.set_target(kept, "tenant")
    lab.detach(left, "left").ok()
    assert [switch.vlans(port) for port in ports] == [CLOSED, (101, set()), (102, set())]
    assert not any(
        write["ports"].get(ports[0], {}).get("native") for write in switch.writes[writes:]
    )
    assert lab.api.get("/v1/audit").ok()["findings"] == []


@pytest.mark.slow
def test_a_bind_that_ended_after_the_backup_is_undone_by_the_target_none(site):
    service, switch = site
    lab, port = service.lab, switch.add_port()
    node = node_on(lab, switch, port, target="none")
    attach(lab, node, 101)
    switch.down = True
    lab.set_target(node, "tenant", wait=False)
    back_up(service)
    switch.down = False
    eventually(lambda: switch.vlans(port) == (101, set()))
    restore(service)

    lab.set_target(node, "none")

    assert switch.vlans(port) == CLOSED


@pytest.mark.slow
def test_a_device_that_came_after_the_backup_is_accepted_as_it_is(site):
    service, switch = site
    lab, port = service.lab, switch.add_port()
    node = node_on(lab, switch, port)
    vif = attach(lab, node, 101)
    back_up(service)
    lab.detach(node, vif).ok()
    switch.serial, writes = "the replacement", len(switch.writes)
    restore(service)
    assert [each["kind"] for each in findings(lab, node)] == ["switch_unreachable"]

    lab.api.post(f"/v1/switches/{switch.name}/enable").ok()

    eventually(lambda: lab.vif_state(vif) == "error")
    assert len(switch.writes) == writes
    # Nor does a later replacement bring back a VIF that is in error.
    switch.serial = "the next one"
    findings(lab, node)
    lab.api.post(f"/v1/switches/{switch.name}/enable").ok()
    assert ([each["kind"] for each in findings(lab, node)], switch.vlans(port)) == (
        ["drift"],
        CLOSED,
    )


@pytest.mark.slow
def test_no_vlan_is_given_out_while_a_switch_has_not_been_compared(own_switches):
    service, out, other = own_switches({}, {}, mode="embedded", database="sqlite")
    lab, lost = service.lab, out.add_port()
    newcomer = node_on(lab, other, other.add_port())
    back_up(service)
    attach(lab, node_on(lab, out, lost), 202)
    out.down = True
    restore(service)

    assert "has not been read since" in strays(lab)[0]
    assert refusal(lab.attach(newcomer, "new", vlan=202)) == (503, "switch_unavailable")

    Cli(service.url).ok("switch", "forget", out.name)
    attach(lab, newcomer, 203)
    out.down = False
    assert strays(lab) == [f"{out.name} port {lost} has VLAN 202"]


def test_a_crash_is_no_restore(own_switches):
    service, switch = own_switches({"timeout": 1})
    lab, port = service.lab, switch.add_port()
    node = node_on(lab, switch, port, target="none")
    attach(lab, node, 100)
    switch.down = True
    lab.set_target(node, "tenant", wait=False)

    service.kill()
    switch.down = False
    service.start()

    assert lab.node_network(node, wait="ready")["state"] == "ready"
    assert switch.vlans(port) == (100, set())


@pytest.mark.slow
def test_a_vif_that_has_been_detached_since_is_shown_and_not_written(site):
    service, switch = site
    lab, port = service.lab, switch.add_port()
    node = node_on(lab, switch, port)
    vif = attach(lab, node, 100)
    back_up(service)
    lab.detach(node, vif).ok()

    restore(service)

    assert [(each["kind"], each["vif"]) for each in findings(lab, node)] == [("drift", vif)]
    attach(lab, node, 200, tagged=True)
    assert switch.vlans(port) == (None, {200})


@pytest.mark.slow
def test_a_vlan_on_an_unrecorded_port_goes_to_no_newcomer(site):
    service, switch = site
    lab, (lost, also_lost, free, routers) = service.lab, [switch.add_port() for _ in range(4)]
    switch.set(routers, 202)
    newcomer = node_on(lab, switch, free)
    findings(lab, newcomer)
    back_up(service)
    for port in (lost, also_lost):
        attach(lab, node_on(lab, switch, port), 202)

    restore(service)

    where = [f"{switch.name} port {port} has VLAN 202" for port in (lost, also_lost)]
    assert strays(lab) == sorted(where)
    reply = lab.attach(newcomer, "new", vlan=202)
    assert refusal(reply) == (400, "invalid")
    assert "VLAN 202 is still on a switch port" in reply.error["faultstring"]

    again = node_on(lab, switch, lost)
    vif = attach(lab, again, 202)
    assert strays(lab) == where[1:]
    lab.detach(again, vif).ok()
    assert 202 in switch.vlans(UPLINK)[1]

    Cli(service.url).ok("switch", "forget", switch.name, also_lost)
    assert strays(lab) == []
    attach(lab, newcomer, 202)
