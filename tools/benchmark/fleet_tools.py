"""The operator's work on a whole fleet: an import, and an audit."""

import time

from ironic_vif.model.states import NetworkState, Target, VifState
from tests.support.cli import Cli
from tools.benchmark import site
from tools.benchmark.figures import figure

NODES = 10_000
PORTS_EACH = 4
DAMAGED = 100


def _timed(function, *arguments, **options):
    began = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - began


def _sheet(count):
    _, ports = site.machines(count, PORTS_EACH)
    rows = ["node,mac,physical_network,switch_id,port_id,portgroup"]
    for place, port in enumerate(ports):
        (node, nic), link = divmod(place, PORTS_EACH), port.local_link_connection
        cable = f"{port.physical_network},{link['switch_id']},{link['port_id']}"
        rows.append(f"n{node},{port.address},{cable},{'bond0' if nic > 1 else ''}")
    return "\n".join(rows)


def bulk_import(size):
    """A cabling sheet of 10,000 nodes, each with four ports and a bond."""
    count = size(NODES)
    with site.running() as service:
        cli, sheet = Cli(service.url), _sheet(count)
        first, seconds = _timed(cli.ok, "import", "-", input=sheet)
        second, again = _timed(cli.ok, "import", "-", input=sheet)
        if f"{count * PORTS_EACH:,} ports" not in first or "Nothing to change" not in second:
            raise RuntimeError(first + second)
        yield figure("import, s", seconds, at_most=60)
        yield figure("the same file again, s", again)
        yield figure("a short command, s", [_timed(cli.ok, "list", "n0")[1] for _ in range(5)])


def audit(size):
    """An audit of 40,000 active VIFs on 10,000 nodes, 100 of them damaged."""
    with site.running(config={"conductor": {"sweep_interval": 0}}) as service:
        service.stop()
        nodes, ports = site.machines(
            size(NODES), PORTS_EACH, network_target=Target.TENANT, network_state=NetworkState.READY
        )
        records = site.bound_vifs(service, ports, VifState.ACTIVE)
        site.seed(service, nodes, ports, records)
        damaged = sorted(each.vif_id for each in records[:: max(len(records) // DAMAGED, 1)])
        for vif in damaged:
            service.neutron.force(vif, status="DOWN")
        service.start()
        service.neutron.reset_calls()
        reply, seconds = _timed(service.api.get, "/v1/audit")
        if sorted(str(finding["vif"]) for finding in reply.ok()["findings"]) != damaged:
            raise RuntimeError(f"Wrong findings: {reply.text[:2000]}")
        yield figure("audit, s", seconds, at_most=60)
        yield figure("Neutron requests", service.neutron.call_count())
