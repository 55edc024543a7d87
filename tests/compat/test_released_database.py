"""The service starts on a database that the release left with work unfinished.

``make_database.py`` says how that was made, and what each node is.
"""

import contextlib
import json
import sqlite3
import time

import alembic.command
import pytest
import sqlalchemy as sa

from ironic_vif.db import migration, schema
from tests.compat.make_database import DIRECTORY, LISTS
from tests.support import processes, servers
from tests.support.fake_neutron import FakeNeutron
from tests.support.http import eventually
from tests.support.lab import Lab
from tests.support.processes import merge_config
from tests.support.service import Service, neutron_config
from tests.support.vifs import ASYNC, event, patch, post_events, record

SAID = json.loads((DIRECTORY / "answers.json").read_text())
NEUTRON = json.loads((DIRECTORY / "neutron.json").read_text())
NODE = {node["name"]: node["uuid"] for node in SAID["nodes"]}
_TENANT_VIFS = {vif["node_uuid"]: vif["id"] for vif in SAID["vifs"]}
VIF = {name: _TENANT_VIFS[uuid] for name, uuid in NODE.items() if name != "noop"}
SERVICE_PORTS = {
    port["id"]: port["status"]
    for port in NEUTRON["ports"]
    if port["device_id"] == NODE["provisioning"]
}

LIVE_IN_NEUTRON = ["neutron-port", "neutron-bond", "flat"]
LIVE_STANDALONE = ["standalone-port", "standalone-bond"]
LIVE = [*LIVE_IN_NEUTRON, *LIVE_STANDALONE]
SETTLED = [*LIVE, "noop", "provisioning", "error-recabled"]
UNFINISHED_IN_NEUTRON = ["moving", "neutron-attaching", "neutron-detaching"]

# The dump's deadlines, timers and heartbeats, in seconds since 1970.
TIMES = {
    "nodes": ["due_at"],
    "attachments": ["create_open_until", "deadline", "next_try_at", "started_at"],
    "conductors": ["started_at", "seen_at"],
}
MINUTE, DAY = 60, 86400
OPTIONS = {"conductor": {"history_days": 0, "poll_interval": 0.2, "sweep_interval": 0.2}}


def load(path, down_for, *statements):
    """Write the database as if the release had been killed so many seconds ago."""
    shift = time.time() - down_for - SAID["killed_at"]
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.executescript((DIRECTORY / "dump.sql").read_text("utf-8"))
        for table, columns in TIMES.items():
            for column in columns:
                # A timer of 0 means "at once".
                database.execute(
                    f"UPDATE {table} SET {column} = {column} + ? WHERE {column} > 0", [shift]
                )
        for statement in statements:
            database.execute(statement)


@pytest.fixture
def upgrade(request, tmp_path):
    """Starts the service on the dump, and gives a lab once Neutron's work has ended."""
    with contextlib.ExitStack() as stack:

        def start(down_for=MINUTE, *statements):
            path = tmp_path / "released.sqlite"
            load(path, down_for, *statements)
            neutron = stack.enter_context(FakeNeutron())
            neutron.restore(NEUTRON)
            database = {"database": {"connection": f"sqlite:///{path}"}}
            service = Service(merge_config(neutron_config(neutron.url), OPTIONS, database))
            neutron.configure(notify=service.url)
            request.node.started_services = [stack.enter_context(service)]
            lab = Lab(service.api, neutron)
            for name in UNFINISHED_IN_NEUTRON:
                eventually(lambda n=name: lab.node_network(NODE[n])["state"] != "changing")
            return lab

        yield start


def as_released(lab, kind):
    """Today's list, without the fields that came after the release."""
    fields = SAID[kind][0].keys()
    return [{name: item[name] for name in fields} for item in lab.api.get(LISTS[kind]).ok()[kind]]


def new_entries(lab, name):
    released = {entry["uuid"] for entry in SAID["history"]}
    return [entry for entry in lab.history(node=NODE[name]) if entry["uuid"] not in released]


def switch_ports(lab, name):
    profile = lab.neutron_port(VIF[name])["binding:profile"]
    return [link["port_id"] for link in profile["local_link_information"]]


def assert_bound(lab, name):
    port = lab.neutron_port(VIF[name])
    assert (port["binding:host_id"], port["status"]) == (NODE[name], "ACTIVE")
    assert (lab.vif_state(VIF[name]), lab.vifs(NODE[name])) == ("active", [VIF[name]])
    assert lab.node_network(NODE[name])["state"] == "ready"


def test_the_dump_holds_the_cases_that_it_should():
    states = {vif["id"]: vif["state"] for vif in SAID["vifs"]}

    assert {name: states[vif] for name, vif in VIF.items()} == {
        **dict.fromkeys(LIVE, "active"),
        "provisioning": "attached",
        "error-recabled": "error",
        **dict.fromkeys(["moving", "neutron-attaching", "standalone-attaching"], "binding"),
        **dict.fromkeys(["neutron-detaching", "standalone-detaching"], "detaching"),
    }
    assert list(SERVICE_PORTS.values()) == ["ACTIVE", "ACTIVE"]


def test_every_record_is_there(upgrade):
    lab = upgrade()

    assert as_released(lab, "nodes") == SAID["nodes"]
    assert as_released(lab, "portgroups") == SAID["portgroups"]
    assert as_released(lab, "history")[: len(SAID["history"])] == SAID["history"]
    # The work that has ended by now changed the VIFs of its own nodes, and nothing else.
    changed = {NODE[name] for name in UNFINISHED_IN_NEUTRON}

    def steady(items, *changing):
        return [
            {k: v for k, v in item.items() if item["node_uuid"] not in changed or k not in changing}
            for item in items
        ]

    ports = as_released(lab, "ports")
    assert steady(ports, "internal_info") == steady(SAID["ports"], "internal_info")
    kept = [vif for vif in SAID["vifs"] if vif["id"] != VIF["neutron-detaching"]]
    # The sweep words the reason of the VIF in error anew.
    changed.add(NODE["error-recabled"])
    progress = ("state", "reason", "updated_at")
    assert steady(as_released(lab, "vifs"), *progress) == steady(kept, *progress)


@pytest.mark.parametrize("down_for", [MINUTE, DAY])
def test_what_was_settled_is_left_alone(upgrade, down_for):
    lab = upgrade(down_for)
    in_neutron = [VIF[name] for name in (*LIVE_IN_NEUTRON, "provisioning", "error-recabled")]
    in_neutron += SERVICE_PORTS

    # An event, and then a change of the node, make the conductor look at each VIF.
    post_events(lab.api, *map(event, in_neutron))
    for name in SETTLED:
        patch(lab.api, f"/v1/nodes/{name}", description="upgraded").ok()
    for name in LIVE_IN_NEUTRON:
        eventually(lambda vif=VIF[name]: len(lab.neutron.calls("GET", vif)) >= 3)

    assert [write for vif in in_neutron for write in lab.neutron.writes(vif)] == []
    assert lab.neutron.calls("POST") == []
    changes = [entry for name in SETTLED for entry in new_entries(lab, name)]
    assert [entry for entry in changes if entry["action"] != "event"] == []
    assert {lab.vif_state(VIF[name]) for name in LIVE} == {"active"}
    temporary = lab.node_network("provisioning")["service_ports"]
    assert {each["id"]: each["state"] for each in temporary} == dict.fromkeys(
        SERVICE_PORTS, "active"
    )
    assert {name: lab.node_network(name)["state"] for name in SETTLED} == {
        **dict.fromkeys(SETTLED, "ready"),
        "error-recabled": "failed",
    }


def test_the_unfinished_work_ends(upgrade):
    lab = upgrade()

    assert_bound(lab, "moving")
    assert_bound(lab, "neutron-attaching")
    assert lab.neutron.writes(VIF["neutron-attaching"]) == []
    lab.assert_unbound(VIF["neutron-detaching"])

    attaching, detaching = VIF["standalone-attaching"], VIF["standalone-detaching"]
    assert (lab.vif_state(attaching), lab.vif_state(detaching)) == ("binding", "detaching")
    post_events(lab.api, event(attaching), event(detaching, "unbind_port", "DOWN"))
    assert (lab.vif_state(attaching), lab.vif_state(detaching)) == ("active", None)
    assert lab.vifs("standalone-attaching") == [attaching]
    assert lab.neutron.violations() == []


def test_an_attach_whose_deadline_passed_meanwhile_is_undone(upgrade):
    lab = upgrade(DAY)

    lab.assert_unbound(VIF["neutron-attaching"])
    lab.assert_unbound(VIF["neutron-detaching"])
    vif = VIF["standalone-attaching"]
    eventually(lambda: lab.vif_state(vif) == "detaching")
    post_events(lab.api, event(vif, "unbind_port", "DOWN"))
    assert lab.vif_state(vif) is None
    for name in ("neutron-attaching", "standalone-attaching"):
        failures = [each for each in new_entries(lab, name) if each["action"] == "attach_failed"]
        assert [each["code"] for each in failures] == ["binding_timed_out"]


def test_a_target_binds_the_vif_in_error_on_its_new_link(upgrade):
    lab = upgrade()
    assert switch_ports(lab, "error-recabled") != ["recabled"]

    lab.set_target("error-recabled", "tenant")

    assert_bound(lab, "error-recabled")
    assert switch_ports(lab, "error-recabled") == ["recabled"]


def test_each_vif_has_the_links_on_which_it_really_is(upgrade):
    lab = upgrade()

    def links(name):
        return [link["port_id"] for link in record(lab.api, VIF[name])["links"]]

    for name in ("neutron-port", "neutron-bond", "error-recabled"):
        assert links(name) == switch_ports(lab, name)
    for name in LIVE_STANDALONE:
        cables = [port for port in SAID["ports"] if port["node_uuid"] == NODE[name]]
        assert links(name) == [port["local_link_connection"]["port_id"] for port in cables]
    assert links("provisioning") == []


def test_a_vif_that_the_release_left_active_on_an_old_link_awaits_a_target(upgrade):
    name = "error-recabled"
    # The release did this when Neutron reported the port ACTIVE again.
    lab = upgrade(
        MINUTE,
        f"UPDATE attachments SET state = 'active' WHERE vif_id = '{VIF[name]}'",
        f"UPDATE nodes SET network_state = 'ready' WHERE name = '{name}'",
    )
    lab.port(NODE[name])

    network = lab.node_network(name)
    assert (network["state"], lab.neutron.writes(VIF[name])) == ("failed", [])
    lab.set_target(name, "tenant")
    assert switch_ports(lab, name) == ["recabled"]


def test_a_bond_that_was_renamed_in_the_release_is_not_bound_again(upgrade):
    lab = upgrade(MINUTE, "UPDATE portgroups SET name = 'renamed-' || id")

    for name in LIVE:
        lab.port(NODE[name])

    assert {lab.vif_state(VIF[name]) for name in LIVE} == {"active"}
    assert [write for name in LIVE_IN_NEUTRON for write in lab.neutron.writes(VIF[name])] == []


@pytest.mark.servers
@pytest.mark.parametrize("kind", ["mariadb", "postgresql"])
def test_a_server_gets_the_same_rows_from_the_upgrade_as_sqlite(tmp_path, kind):
    load(tmp_path / "released.sqlite", MINUTE)
    embedded = f"sqlite:///{tmp_path / 'released.sqlite'}"

    with servers.database(kind) as url:
        with connect(url) as target:
            alembic.command.upgrade(migration.alembic_config(target), "0001")
        with connect(embedded) as source, connect(url) as target:
            tables = sa.MetaData()
            tables.reflect(source, only=lambda name, _: name in schema.metadata.tables)
            for table in tables.sorted_tables:
                for row in source.execute(table.select()).mappings():
                    target.execute(table.insert(), dict(row))

        assert upgraded_rows(url) == upgraded_rows(embedded)


def connect(url):
    return sa.create_engine(url, poolclass=sa.NullPool).begin()


def upgraded_rows(url):
    processes.run(processes.command("ironic-vif-dbsync"), env={"OS_DATABASE__CONNECTION": url})
    with connect(url) as connection:
        attachments = connection.execute(schema.attachments.select().order_by("id")).all()
        assert all(row.applied for row in attachments)
        nodes = connection.execute(schema.nodes.select().order_by("id")).mappings()
        # This one holds the time of the upgrade.
        nodes = [{**row, "attention_at": bool(row["attention_at"])} for row in nodes]
        held = sa.select(*schema.intervals.c["kind", "record_uuid", "vlan"]).order_by("id")
        return attachments, nodes, connection.execute(held).all()


def test_the_released_vifs_can_be_moved_and_detached(upgrade):
    lab = upgrade()

    lab.set_target("provisioning", "tenant")
    assert_bound(lab, "provisioning")
    assert [lab.neutron_port(port) for port in SERVICE_PORTS] == [None, None]
    for name in LIVE_IN_NEUTRON:
        lab.detach(name, VIF[name]).ok()
        lab.assert_unbound(VIF[name])
    for name in LIVE_STANDALONE:
        lab.detach(name, VIF[name], ASYNC).ok()
        assert lab.vif_state(VIF[name]) == "detaching"
        post_events(lab.api, event(VIF[name], "unbind_port", "DOWN"))
        assert lab.vifs(name) == []
    lab.detach("noop", "vif-noop").ok()
    assert lab.vifs("noop") == []


def test_a_vif_of_the_release_becomes_its_nodes_projects(upgrade):
    lab = upgrade(MINUTE, "UPDATE nodes SET owner = 'blue'")

    def attach(name, interface, owner):
        node = lab.node(network_interface=interface, owner=owner)
        lab.port(node)
        return lab.attach(node, VIF[name])

    assert attach("standalone-port", "standalone", "blue").error["code"] == "vif_held_elsewhere"
    attach("standalone-port", "standalone", "red").ok()
    # A Neutron port's id is no project's.
    attach("neutron-port", "standalone", "blue").ok()
