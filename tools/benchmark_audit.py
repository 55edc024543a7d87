"""Time an audit of a large fleet against the fake Neutron: python -m tools.benchmark_audit

The fleet is written straight into the store, as attaching it would take far longer than the audit.
"""

import argparse
import time
from collections import Counter

import sqlalchemy as sa

from ironic_vif.db import schema
from ironic_vif.model.records import Attachment, Node, Port
from ironic_vif.model.states import Goal, Target, VifState
from ironic_vif.network import binding
from tests.support import servers
from tests.support.fake_neutron import FakeNeutron
from tests.support.lab import Lab
from tests.support.service import Service, neutron_config

NICS_PER_NODE = 4
NODES_PER_SWITCH = 12
NODES_PER_WRITE = 250
DAMAGED = 100


def mac(prefix, number):
    return f"{prefix}:{number.to_bytes(5).hex(':')}"


def nics_of(node, number):
    switch, place = divmod(number, NODES_PER_SWITCH)
    for nic in range(NICS_PER_NODE):
        link = {"switch_id": mac("0a", switch), "port_id": f"Ethernet{place}/{nic}"}
        address = mac("52", number * NICS_PER_NODE + nic)
        yield Port(node_uuid=node.uuid, address=address, local_link_connection=link)


def add_nodes(engine, neutron, network, numbers):
    """Store live nodes with an active VIF on each NIC, and return the VIFs."""
    nodes = [Node(network_interface="neutron", network_target=Target.TENANT) for _ in numbers]
    ports = [port for pair in zip(nodes, numbers, strict=True) for port in nics_of(*pair)]
    bindings = [binding.wired(port.node_uuid, port, [port]) for port in ports]
    wanted = [
        {"network_id": network, "mac_address": each.mac, **binding.request_for(each)}
        for each in bindings
    ]
    vifs = [each["id"] for each in neutron.api.post("/v2.0/ports", {"ports": wanted}).ok()["ports"]]
    live = {"accepted": True, "wired": True, "goal": Goal.WIRED, "state": VifState.ACTIVE}
    attachments = [
        Attachment(
            node_uuid=port.node_uuid, port_uuid=port.uuid, vif_id=vif, sent=sent.as_json(), **live
        )
        for port, vif, sent in zip(ports, vifs, bindings, strict=True)
    ]
    with engine.begin() as connection:
        for records in (nodes, ports, attachments):
            table = schema.TABLE_OF[type(records[0])]
            connection.execute(sa.insert(table), [schema.insert_values(r) for r in records])
    return vifs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=10_000)
    parser.add_argument("--database", choices=servers.DATABASES, default="sqlite")
    options = parser.parse_args()
    with (
        FakeNeutron(own_process=True) as neutron,
        Service(neutron_config(neutron.url), database=options.database) as service,
    ):
        engine = sa.create_engine(service.config["database"]["connection"])
        network, numbers, vifs = Lab(service.api, neutron).network(), range(options.nodes), []
        for start in numbers[::NODES_PER_WRITE]:
            vifs += add_nodes(engine, neutron, network, numbers[start : start + NODES_PER_WRITE])
        engine.dispose()
        damaged = vifs[:: max(len(vifs) // DAMAGED, 1)]
        for vif in damaged:
            neutron.force(vif, status="DOWN")

        neutron.reset_calls()
        began = time.monotonic()
        findings = service.api.get("/v1/audit").ok()["findings"]
        seconds = time.monotonic() - began
        if sorted(str(finding["vif"]) for finding in findings) != sorted(damaged):
            raise SystemExit(f"Wrong findings: {Counter(each['kind'] for each in findings)}")
        print(
            f"Audited {len(vifs)} VIFs on {options.nodes} nodes in {seconds:.1f} s, with "
            f"{neutron.call_count()} Neutron requests, and found the {len(damaged)} damaged ones."
        )


if __name__ == "__main__":
    main()
