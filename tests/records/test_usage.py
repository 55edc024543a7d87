"""The record of who had what."""

import csv
import datetime
import io
import itertools

import pytest

from ironic_vif.db import schema
from tests.api.common import every_page
from tests.compat import test_released_database as released
from tests.records import stored
from tests.records.test_following import DATABASES
from tests.support import users
from tests.support.cli import Cli
from tests.support.http import eventually, query
from tests.support.lab import Lab, fresh_name
from tests.support.switch_nodes import attach, node_on
from tests.support.vifs import ASYNC, event, patch, post_events

LONG_AGO = datetime.datetime(2000, 1, 1)


def usage(lab, **filters):
    return every_page(lab.api, query("/v1/usage", **filters), "usage")


def lease(lab, node, lessee):
    patch(lab.api, f"/v1/nodes/{node}", lessee=lessee).ok()


def seconds(start, end):
    start, end = map(datetime.datetime.fromisoformat, (start, end))
    return (end - start).total_seconds()


def assert_unbroken(intervals):
    assert all(a["start"] < a["end"] == b["start"] for a, b in itertools.pairwise(intervals))


def test_every_way_to_a_lease_is_recorded(lab, api):
    name, first, second, third = (fresh_name() for _ in range(4))
    node = lab.node(name=name, lessee=first)
    lease(lab, node, second)
    api.post("/v1/inventory", {"nodes": [{"name": name, "lessee": third}]}).ok()
    api.delete(f"/v1/nodes/{node}").ok()
    api.post("/v1/inventory", {"nodes": [{"name": fresh_name(), "lessee": first}]}).ok()

    found = usage(lab, node=name, limit=2)

    assert [each["lessee"] for each in found] == [first, second, third]
    assert_unbroken(found)
    assert [
        (e["lessee"], e["state"], e["created_at"]) for e in lab.history(node=node, action="lease")
    ] == [
        (each["lessee"], state, each[time])
        for each in found
        for state, time in (("began", "start"), ("ended", "end"))
    ]
    assert [bool(each["end"]) for each in usage(lab, lessee=first)] == [True, False]


def test_who_held_a_vlan_or_an_address_at_a_time(switched):
    lab, switch = switched.lab, switched.switch
    for lessee in ("acme", "bolt"):
        node = node_on(lab, switch, switch.add_port(), lessee=lessee)
        vif = attach(lab, node, 100, addresses=["192.0.2.5/24", "2001:DB8::5/64"])
        lab.set_target(node, "cleaning")
        assert lab.attach(node, "refused", vlan=5000).status == 400
        lab.detach(node, vif).ok()
    acme, bolt = usage(lab, kind="vlan")

    def holders(time, **filters):
        return [each["lessee"] for each in usage(lab, since=time, until=time, **filters)]

    assert holders(acme["start"], address="192.0.2.5") == ["acme"]
    assert holders(acme["end"], vlan=100) == []
    assert holders(bolt["start"], address="2001:db8:0::5") == ["bolt"]
    assert holders(bolt["start"], vlan=101) == []
    assert usage(lab, kind="vlan", until=bolt["start"]) == [acme]
    held = usage(lab, kind="node", lessee="acme", since=acme["start"], until=bolt["end"])
    assert [each["seconds"] for each in held] == [seconds(acme["start"], bolt["end"])]
    entries = lab.history(action="attach", vlan=100, address="192.0.2.5")
    assert [(each["lessee"], each["fixed_ips"][1]) for each in entries] == [
        (lessee, {"ip_address": "2001:db8::5"}) for lessee in ("acme", "bolt")
    ]
    between = entries[1]["created_at"]
    assert lab.history(action="attach", until=between) == entries[:1]
    assert lab.history(action="attach", since=between) == entries[1:]
    assert lab.history(action="attach", lessee="bolt") == entries[1:]
    assert lab.history(address="192.0.2.50") == lab.history(vlan=101) == []


def test_a_neutron_port_its_subport_and_a_new_address(lab):
    name = fresh_name()
    network, storage = lab.network(name=name), lab.network()
    subnet = lab.subnet(network)
    lab.subnet(storage, "198.51.100.0/24")
    node, vif, subport = lab.live_node(), lab.vif(network_id=network), lab.vif(network_id=storage)
    lab.trunk(vif, {200: subport})
    lab.attach(node, vif).ok()

    fixed_ips = [{"subnet_id": subnet, "ip_address": "192.0.2.77"}]
    lab.neutron.api.put(f"/v2.0/ports/{vif}", {"port": {"fixed_ips": fixed_ips}}).ok()
    post_events(lab.api, event(vif))
    eventually(lambda: usage(lab, node=node, address="192.0.2.77"))

    addresses = usage(lab, network=name, kind="address")
    assert [each["address"] for each in addresses] == ["192.0.2.2", "192.0.2.77"]
    assert_unbroken(addresses)
    assert [
        (each["vif"], each["vlan"], each["address"]) for each in usage(lab, network=storage)
    ] == [
        (subport, 200, None),
        (subport, 200, "198.51.100.2"),
    ]
    (entry,) = lab.history(network=name, action="attach")
    assert entry["network"] == {"id": network, "name": name}
    lab.detach(node, vif).ok()
    assert all(each["end"] for each in usage(lab, node=node))


def test_a_project_sees_only_its_own_time_and_never_the_tenant_before_it(start_service, tmp_path):
    service = start_service(users.of_projects(tmp_path, ("blue", "red")), neutron=False)
    root, blue, red = (
        Lab(users.client(service.url, f"{who}-admin")) for who in ("system", "blue", "red")
    )
    node = root.live_node("eth0", "eth1", network_interface="standalone", lessee="blue")
    root.attach(node, "blue-1", ASYNC, vlan=100, addresses=["192.0.2.5/24"]).ok()
    post_events(root.api, event("blue-1"))
    blue.set_target(node, "none", wait=False)
    blue.detach(node, "blue-1", ASYNC).ok()

    lease(root, node, "red")
    assert root.vif_state("blue-1") == "detaching"
    post_events(root.api, event("blue-1", "unbind_port", "DOWN"))
    root.attach(node, "red-1", vlan=200).ok()

    def seen_by(lab):
        return [lab.api.get(f"/v1/{kind}").ok()[kind] for kind in ("history", "usage")]

    assert "blue" not in str(seen_by(red))
    assert "red" not in str(seen_by(blue))
    assert [each["kind"] for each in usage(red)] == ["node", "vlan"]
    node_lease, vlan, _ = usage(blue)
    assert node_lease["end"] < vlan["end"]
    assert [each["vif"] for each in blue.history(action="detach")] == ["blue-1"]
    assert usage(red, lessee="blue") == red.history(vlan=100) == []
    assert red.api.get(f"/v1/usage?marker={vlan['uuid']}").status == 404


def test_a_new_owner_splits_an_interval_and_not_the_lease(lab):
    node = lab.node(owner="first", lessee="acme")

    patch(lab.api, f"/v1/nodes/{node}", owner="second").ok()

    found = usage(lab, node=node)
    assert [(each["owner"], each["lessee"]) for each in found] == [
        ("first", "acme"),
        ("second", "acme"),
    ]
    assert_unbroken(found)
    assert len(lab.history(node=node, action="lease")) == 1


@pytest.mark.parametrize("database", DATABASES)
def test_racing_leases_leave_no_overlap_and_no_gap(start_service, background, database):
    several = {} if database == "sqlite" else {"mode": "split", "conductors": 2}
    service = start_service(neutron=False, database=database, **several)
    lab = service.lab
    nodes = [lab.node(network_interface="noop", lessee="first") for _ in range(3)]

    def churn(project):
        for turn, node in itertools.product(range(10), nodes):
            entry = {"uuid": node, "lessee": f"{project}-{turn}"}
            lab.api.post("/v1/inventory", {"nodes": [entry]}).ok()

    for each in [background(churn, project) for project in ("a", "b", "c")]:
        each.result()

    for node in nodes:
        found = usage(lab, node=node)
        assert_unbroken(found)
        now = lab.api.get(f"/v1/nodes/{node}").ok()["lessee"]
        assert (len(found), found[-1]["lessee"], found[-1]["end"]) == (31, now, None)


def test_a_conductor_whose_clock_is_behind_makes_no_overlap(service, lab):
    node = lab.node(lessee="a")
    ahead = schema.nodes.update().values(usage_at=schema.nodes.c.usage_at + 3600)
    stored.execute(service, ahead.where(schema.nodes.c.uuid == node))

    for lessee in "bc":
        lease(lab, node, lessee)

    found = usage(lab, node=node)
    assert_unbroken(found)
    assert seconds(found[0]["start"], found[0]["end"]) >= 3600


def test_pruning_keeps_the_start_of_an_open_interval(start_service):
    service = start_service(neutron=False)
    lab, intervals = service.lab, schema.intervals
    lease(lab, lab.node(network_interface="noop", lessee="gone"), "stays")
    stored.execute(service, schema.history.update().values(created_at=LONG_AGO))
    stored.execute(service, intervals.update().values(started_at=LONG_AGO))
    stored.execute(
        service, intervals.update().where(intervals.c.lessee == "gone").values(ended_at=LONG_AGO)
    )
    lab.live_node(network_interface="noop")

    eventually(lambda: lab.history(action="lease") == usage(lab, lessee="gone") == [])

    (kept,) = usage(lab, since="2000-01-02", until="2000-01-03T01:00+01:00")
    assert (kept["start"][:10], kept["end"], kept["seconds"]) == ("2000-01-01", None, 86400)


def test_after_an_upgrade_the_record_starts_from_the_present_state(start_service, tmp_path):
    path, name = tmp_path / "released.sqlite", "standalone-port"
    released.load(path, released.MINUTE, f"UPDATE nodes SET lessee = 'acme' WHERE name = '{name}'")
    config = {"database": {"connection": f"sqlite:///{path}"}}
    lab, vif = start_service(config).lab, released.VIF[name]

    assert [(e["kind"], e["lessee"], e["end"]) for e in usage(lab, node=name)] == [
        ("node", "acme", None),
        ("vlan", "acme", None),
    ]
    assert name in lab.api.get("/v1/fleet?find=vlan+100").text
    lab.detach(name, vif, ASYNC).ok()
    post_events(lab.api, event(vif, "unbind_port", "DOWN"))
    lease(lab, name, None)
    assert [bool(each["end"]) for each in usage(lab, node=name)] == [True, True]


def test_the_commands(start_service):
    service = start_service({"api": {"max_limit": 2}}, neutron=False)
    lab, cli = service.lab, Cli(service.url)
    node = lab.node(name="n1", network_interface="standalone", lessee="=acme")
    lab.port(node)
    lab.attach(node, "web", vlan=100, addresses=["192.0.2.5/24"]).ok()
    period = ("--from", "2020-01-01", "--to", "2200-01-01T00:00Z")

    rows = cli.rows("usage", *period)
    sheet = list(csv.DictReader(io.StringIO(cli.ok("usage", *period, "-f", "csv"))))

    assert [(each["kind"], each["vlan"], each["address"], each["end"]) for each in rows] == [
        ("node", None, None, None),
        ("vlan", 100, None, None),
        ("address", 100, "192.0.2.5", None),
    ]
    assert all(0 < each["seconds"] < 600 for each in rows)
    assert [(each["node"], each["lessee"]) for each in sheet] == [("n1", "'=acme")] * 3
    assert "192.0.2.5" in cli.ok("usage", "n1", "--kind", "address")
    assert cli.rows("usage", "--to", "2020-01-01") == []
    (entry,) = cli.rows("history", "--vlan", "100", "--action", "attach", "--since", "2020-01-01")
    assert (entry["vlan"], entry["fixed_ips"]) == (100, [{"ip_address": "192.0.2.5"}])
    assert cli.rows("history", "--after", str(entry["cursor"])) == []
    wrong = cli("usage", "--from", "last Tuesday")
    assert (wrong.returncode, "must be a date or a time" in wrong.stderr) == (2, True)


@pytest.mark.parametrize("route", ["usage", "history"])
@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("since=yesterday", "since must be a date"),
        ("until=0001-01-01T00:00%2B14:00", "until must be a date"),
        ("since=2026-02-01&until=2026-01-01", "ends before it begins"),
        ("vlan=5000", "vlan must be a whole number"),
        ("address=192.0.2", "an IP address"),
    ],
)
def test_a_wrong_filter(api, route, given, cause):
    reply = api.get(f"/v1/{route}?{given}")

    assert (reply.status, cause in reply.text) == (400, True), reply.text
