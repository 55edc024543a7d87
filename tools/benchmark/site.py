"""A service with its own fake Neutron, and fleets to fill them."""

import contextlib
import itertools
import time

import sqlalchemy as sa

from ironic_vif.db import schema, search_index
from ironic_vif.model import wiring
from ironic_vif.model.records import Attachment, Caller, Node, Port
from ironic_vif.model.states import Goal, NetworkState, Target, VifState
from ironic_vif.neutron import binding
from ironic_vif.neutron.port import NeutronPort
from tests.support.fake_neutron import FakeNeutron
from tests.support.lab import PHYSNET, Lab
from tests.support.processes import merge_config
from tests.support.service import Service, neutron_config

EMBEDDED = {"mode": "embedded", "database": "sqlite"}
SPLIT = {"mode": "split", "database": "mariadb"}
DEPLOYMENTS = {"embedded": EMBEDDED, "split": SPLIT}
NODES_PER_SWITCH = 60
BULK = 2000
# Longer than any run, so that no poll does the work of an event.
NO_POLL_SECONDS = 3600

_serials = itertools.count(1)


@contextlib.contextmanager
def running(kind=Service, config=None, **deployment):
    """Yield the service, with its ``neutron`` and a ``lab``."""
    with FakeNeutron(own_process=True) as neutron:
        config = merge_config(neutron_config(neutron.url), config)
        with kind(config, **deployment) as service:
            service.neutron, service.lab = neutron, Lab(service.api, neutron)
            yield service


def _chunks(items):
    items = iter(items)
    while chunk := list(itertools.islice(items, BULK)):
        yield chunk


def create_vifs(lab, values):
    """Neutron ports on one new network, one for each dict of values."""
    network = lab.network()
    ports = []
    for chunk in _chunks({"network_id": network, **each} for each in values):
        ports += lab.neutron.api.post("/v2.0/ports", {"ports": chunk}).ok()["ports"]
    return ports


def fresh_vifs(lab, count):
    return [port["id"] for port in create_vifs(lab, [{}] * count)]


@contextlib.contextmanager
def store(service):
    """A transaction on the service's database, as enrolling large fleets over HTTP is slow."""
    engine = sa.create_engine(service.config["database"]["connection"], poolclass=sa.NullPool)
    with engine.begin() as connection:
        if engine.name == "sqlite":
            connection.exec_driver_sql("PRAGMA cache_size = -500000")
        yield connection


_FORMER = {
    "binding": "sent",
    "port_digest": "seen",
    "values_we_set": "borrowed",
    "unconfirmed_revision": "fence",
}


def _insert(connection, records):
    for chunk in _chunks(records):
        table = schema.TABLE_OF[type(chunk[0])]
        # The last release's database lacks the newer columns, and has other names for some.
        present = {each["name"] for each in sa.inspect(connection).get_columns(table.name)}
        names = {c.name: c.name if c.name in present else _FORMER.get(c.name) for c in table.c}
        stored = sa.table(
            table.name, *(sa.column(v, table.c[k].type) for k, v in names.items() if v)
        )
        rows = [
            {names[k]: v for k, v in schema.insert_values(r).items() if names[k]} for r in chunk
        ]
        connection.execute(stored.insert(), rows)
        terms = [row for record in chunk for row in search_index.rows(record)]
        connection.execute(search_index.ADD, terms)


def _mac(prefix, serial):
    return f"{prefix}:{serial.to_bytes(5).hex(':')}"


def machines(count, ports_each=1, **fields):
    """Records of new ``neutron`` nodes and of their ports."""
    nodes, ports = [], []
    for place in range(count):
        node = Node(**{"driver": "fake-hardware", "network_interface": "neutron", **fields})
        nodes.append(node)
        for _ in range(ports_each):
            serial = next(_serials)
            link = {"switch_id": _mac("0a", place // NODES_PER_SWITCH), "port_id": f"eth{serial}"}
            port = Port(node_uuid=node.uuid, address=_mac("02", serial), physical_network=PHYSNET)
            port.local_link_connection = link
            ports.append(port)
    return nodes, ports


def seed(service, *record_lists):
    with store(service) as connection:
        for records in record_lists:
            _insert(connection, records)


def held_vif(port, vif_id):
    """The record of a VIF that is attached to a node on no network."""
    return Attachment(
        node_uuid=port.node_uuid,
        port_uuid=port.uuid,
        address=port.address,
        vif_id=vif_id,
        vif={"id": vif_id},
        accepted=True,
        state=VifState.ATTACHED,
        applied=wiring.wanted(port, [port], Goal.HELD),
    )


def bound_vifs(service, ports, state):
    """For each port, an ACTIVE Neutron port, and the record that has it in this state."""
    bindings = [binding.wired(p.node_uuid, wiring.wanted(p, [p], Goal.WIRED)) for p in ports]
    vifs = create_vifs(
        service.lab, ({**binding.request_for(each), "mac_address": each.mac} for each in bindings)
    )
    records = []
    for port, sent, vif in zip(ports, bindings, vifs, strict=True):
        record = held_vif(port, vif["id"])
        record.goal, record.state, record.wired = Goal.WIRED, state, True
        record.applied = wiring.wanted(port, [port], Goal.WIRED)
        record.binding, record.port_digest = sent.as_json(), NeutronPort.parse(vif).digest
        record.values_we_set, record.asked_by = [port.address], Caller("req-seed", "benchmark")
        records.append(record)
    return records


def seed_unconfirmed(service, count):
    """Nodes with one VIF each, which Neutron has made ACTIVE and not yet told of. Gives the ids."""
    later = time.time() + NO_POLL_SECONDS
    nodes, ports = machines(
        count, network_target=Target.TENANT, network_state=NetworkState.CHANGING, due_at=later
    )
    records = bound_vifs(service, ports, VifState.BINDING)
    for record in records:
        record.started_at, record.next_try_at, record.deadline = time.time(), later, later
    seed(service, nodes, ports, records)
    return [record.vif_id for record in records]
