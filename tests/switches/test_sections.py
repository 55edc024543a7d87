"""A change to a switch's section is carried out safely, or stops the start with its cause."""

import contextlib
import sqlite3

import pytest

from tests.support import processes
from tests.support.cli import Cli
from tests.support.fake_switch import CLOSED, IDLE_VLAN, UPLINK, UPLINK_VLANS, FakeSwitch
from tests.support.http import eventually
from tests.support.service import sqlite_file
from tests.support.switch_nodes import attach, findings, node_on
from tests.support.vifs import conditions, record, refusal

NEVER_CHECKED = {"switch": {"check_interval": 0}}
STORED = ("settings, writer FROM switches", "uuid FROM conductors")


def change(service, switch, **keys):
    return service.restart({f"switch:{switch.name}": keys})


def refused_start(service, config):
    """The last line of the log. A section with no keys is no switch."""
    service.stop()
    before, service.config = service.config, processes.merge_config(service.config, config)
    with pytest.raises(RuntimeError):
        service.start()
    service.stop()
    service.config = before
    return service.conductors[0].log().splitlines()[-1]


def shown(service, switch):
    return service.api.get(f"/v1/switches/{switch.name}").ok()


def test_unsafe_changes_stop_the_start_and_change_nothing(own_switches):
    service, switch = own_switches({})
    lab, section = service.lab, f"switch:{switch.name}"
    port, spare = switch.add_port(), switch.add_port()
    switch.set(spare, None, {300})
    node = node_on(lab, switch, port, spare, name="live")
    vif = attach(lab, node, 100, tagged=True)
    keys, ports, writes = service.config[section], dict(switch.ports), len(switch.writes)
    gone = dict.fromkeys(keys)
    live = f"VIF {vif} of node live"

    for config, words in (
        ({section: {"uplinks": f"{UPLINK},{port}"}}, f"uplink {port}, which is a node's port"),
        ({section: {"uplinks": f"{UPLINK},{spare}"}}, f"uplink {spare}, which is a node's port"),
        ({section: {"uplinks": ""}}, f"has lost its uplinks, which {live} needs"),
        ({section: {"idle_vlan": 100}}, f"{live}: VLAN 100 is the idle VLAN"),
        ({"switch": {"provisioning_vlan": 100}}, f"{live}: VLAN 100 is the provisioning network's"),
        ({section: {"allowed_vlans": "200-299"}}, f"{live}: VLAN 100 is not allowed"),
        ({section: {"mode": "verify"}}, f"has mode = verify, but {live} is on it"),
        ({section: gone, "switch:new": keys}, f"is gone, or has a new name, but {live} is on it"),
        ({"switch:twin": keys}, f"leads to the same device as [{section}]"),
        ({section: {"reads_back": "false"}}, "cannot read back, so it can be neither managed"),
    ):
        assert words in refused_start(service, config)

    service.start()
    assert (switch.ports, len(switch.writes), lab.vif_state(vif)) == (ports, writes, "active")
    lab.detach(node, vif).ok()
    assert switch.vlans(port) == CLOSED


def test_a_section_with_no_vifs_may_be_renamed(own_switches):
    service, switch = own_switches({})
    node = node_on(service.lab, switch, switch.add_port())
    service.lab.detach(node, attach(service.lab, node, 100)).ok()
    service.stop()
    service.config["switch:renamed"] = service.config.pop(f"switch:{switch.name}")
    switch.name = "renamed"

    service.start()

    attach(service.lab, node_on(service.lab, switch, port := switch.add_port()), 100)
    assert switch.vlans(port) == (100, set())


def test_two_sections_that_reach_one_device_in_other_words(own_switches):
    service, switch = own_switches({})
    lab, port = service.lab, switch.add_port()
    attach(lab, node_on(lab, switch, port), 100)
    url = switch.url.replace("127.0.0.1", "localhost")
    service.restart({"switch:twin": {**service.config[f"switch:{switch.name}"], "url": url}})
    node = lab.node(network_interface="switch")
    lab.port(node, local_link_connection={"switch_info": "twin", "port_id": port})
    lab.set_target(node, "tenant")

    reply = lab.attach(node, "intruder", vlan=200)

    assert refusal(reply) == (503, "switch_unavailable")
    assert f"leads to the device of switch {switch.name}" in reply.error["faultstring"]
    service.api.post("/v1/switches/twin/enable").ok()
    eventually(lambda: lab.node_network(node)["vifs"] == [])
    assert refusal(lab.attach(node, "again", vlan=200)) == (503, "switch_unavailable")
    assert switch.vlans(port) == (100, set())


@pytest.mark.slow
def test_another_device_is_written_to_only_once_it_is_confirmed(own_switches):
    service, switch = own_switches({})
    lab, ports = service.lab, [switch.add_port(), switch.add_port()]
    nodes = [node_on(lab, switch, port) for port in ports]
    vifs = [attach(lab, node, 100) for node in nodes]
    node_on(lab, switch, free := switch.add_port())
    with FakeSwitch() as other:
        for port in (*ports, free):
            other.set(port, 300)
        change(service, switch, url=other.url)

        reply = lab.detach(nodes[0], vifs[0])

        assert refusal(reply) == (503, "detach_pending")
        assert f"switch enable {switch.name}" in reply.error["faultstring"]
        assert [each["kind"] for each in findings(lab, nodes[1])] == ["switch_unreachable"]
        assert (other.writes, shown(service, switch)["device"]) == ([], switch.serial)

        assert other.serial in Cli(service.url).ok("switch", "enable", switch.name)

        eventually(lambda: lab.vifs(nodes[0]) == [] and lab.vif_state(vifs[1]) == "active")
        assert [other.vlans(port) for port in (*ports, free)] == [CLOSED, (100, set()), CLOSED]
        assert other.vlans(UPLINK)[1] == {100, *UPLINK_VLANS}


@pytest.mark.parametrize("on_its_port", [True, False], ids=["same port", "same host name"])
def test_a_process_that_fails_to_start_changes_nothing(own_switches, on_its_port):
    service, switch = own_switches({}, mode="embedded", database="sqlite")
    eventually(lambda: shown(service, switch)["reachable"])

    def stored():
        with contextlib.closing(sqlite3.connect(sqlite_file(service))) as db:
            return [db.execute(f"SELECT {what}").fetchall() for what in STORED]

    before, second = stored(), service.directory / "second.conf"
    config = service.config_file.read_text().replace(f"idle_vlan = {IDLE_VLAN}", "idle_vlan = 998")
    port = service.url.rpartition(":")[2]
    elsewhere = config.replace(f"port = {port}", f"port = {processes.free_port()}")
    second.write_text(config if on_its_port else elsewhere)

    ended = processes.attempt(
        processes.command("ironic-vif"), "serve", "--config-file", second, env=switch.env
    )

    assert (ended.returncode, stored()) == (1, before)


@pytest.mark.slow
def test_a_new_service_vlan_is_carried_to_the_nodes_that_are_on_it(own_switches):
    service, switch = own_switches({}, config=NEVER_CHECKED)
    lab, port, dhcp_server = service.lab, switch.add_port(), switch.add_port(10)
    node = node_on(lab, switch, port, target="provisioning")
    tenant = node_on(lab, switch, switch.add_port())

    service.restart({"switch": {"provisioning_vlan": 12}})

    eventually(lambda: switch.vlans(port) == (12, set()))
    assert lab.node_network(node, wait="ready")["state"] == "ready"
    assert switch.is_isolated(port)
    assert "still on a switch port" in lab.attach(tenant, "x", vlan=10).error["faultstring"]
    [finding] = lab.api.get("/v1/audit").ok()["findings"]
    assert (finding["kind"], dhcp_server in finding["detail"]) == ("stray_vlan", True)
    lab.set_target(node, "none")
    section = f"switch:{switch.name}"
    assert "has stray VLANs" in refused_start(service, {section: {"mode": "verify"}})


@pytest.mark.slow
def test_a_new_idle_vlan_is_carried_to_the_ports_that_are_parked(own_switches):
    service, switch = own_switches({"isolates": "false"}, config=NEVER_CHECKED)
    lab, parked, unknown = service.lab, switch.add_port(IDLE_VLAN), switch.add_port(IDLE_VLAN)
    node_on(lab, switch, parked)
    node = node_on(lab, switch, port := switch.add_port(IDLE_VLAN))
    assert findings(lab, node) == []

    change(service, switch, idle_vlan=998)

    eventually(lambda: switch.vlans(parked) == switch.vlans(port) == (998, set()))
    assert refusal(lab.attach(node, "old-idle", vlan=IDLE_VLAN)) == (400, "invalid")
    switch.set(unknown, 998)
    assert lab.api.get("/v1/audit").ok()["findings"] == []
    attach(lab, node, IDLE_VLAN)


def test_an_uplink_is_replaced_under_live_vifs(own_switches):
    service, switch = own_switches({}, config=NEVER_CHECKED)
    lab = service.lab
    vif = attach(lab, node_on(lab, switch, switch.add_port()), 100)
    switch.set("up2", None, {9})

    change(service, switch, uplinks="up2")

    eventually(lambda: switch.vlans(UPLINK)[1] == UPLINK_VLANS)
    assert switch.vlans("up2")[1] == {9, 100}
    changes = [each["uplinks"] for each in switch.writes[1:]]
    assert changes == [{"up2": [[100], []]}, {UPLINK: [[], [100]]}]
    assert "error" not in [each["state"] for each in lab.history(vif=vif)]


@pytest.mark.slow
def test_an_uplink_that_is_added_while_the_switch_is_out(own_switches):
    service, switch = own_switches({})
    lab = service.lab
    switch.set("up2", None, {9})
    vif = attach(lab, node_on(lab, switch, switch.add_port()), 100)
    switch.down = True

    change(service, switch, uplinks=f"{UPLINK},up2")
    eventually(lambda: conditions(record(lab.api, vif))["switch"] is None)
    switch.down = False

    eventually(lambda: conditions(record(lab.api, vif))["switch"] is True)
    assert (switch.vlans(UPLINK)[1], switch.vlans("up2")[1]) == ({*UPLINK_VLANS, 100}, {9, 100})
    assert "error" not in [each["state"] for each in lab.history(vif=vif)]


def test_a_device_that_cannot_isolate_says_so(own_switches):
    service, switch = own_switches({"isolates": "false"})
    lab, port = service.lab, switch.add_port(IDLE_VLAN)
    node = node_on(lab, switch, port)
    vif = attach(lab, node, 200, tagged=True)
    assert (switch.vlans(port), conditions(record(lab.api, vif))["isolated"]) == (
        (None, {200}),
        True,
    )

    [service_port] = lab.set_target(node, "cleaning")["service_ports"]

    [isolated] = [each for each in service_port["conditions"] if each["type"] == "isolated"]
    assert (isolated["status"], "does not isolate" in isolated["reason"]) == (False, True)
    checks = lab.api.get("/v1/doctor").ok()["checks"]
    assert [each["status"] for each in checks if each["check"] == "switch"] == ["failed"]
