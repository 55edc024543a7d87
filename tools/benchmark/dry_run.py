"""What `ironic-vif apply` asks of the service, and its dry run beside the last release's."""

import configparser
import contextlib
import json
import pathlib
import re
import subprocess
import tempfile
import time

from ironic_vif.model import wiring
from ironic_vif.model.states import Goal, Target, VifState
from tests.compat import release
from tests.support import processes
from tests.support.cli import Cli
from tests.support.service import Service
from tools.benchmark import racks, site
from tools.benchmark.figures import figure

FLEET = 10_000
RACK = 100
CONFIG = {"standalone": {"wait_for_events": False}}
_REQUEST = re.compile(r"\b(?:GET|PUT|POST|PATCH|DELETE) /v1/")


def _file(vlans_by_rack):
    groups = [
        {"rack": rack, "target": "tenant", "vifs": [{"vlan": vlan}, {"vlan": 200, "tagged": True}]}
        for rack, vlan in vlans_by_rack.items()
    ]
    return json.dumps({"groups": groups})


def _seed(service, rack, count):
    """Live nodes on VLAN 100, with 200 tagged."""
    nodes, ports = site.machines(
        count, network_interface="standalone", network_target=Target.TENANT, extra={"rack": rack}
    )
    records = []
    for number, (node, port) in enumerate(zip(nodes, ports, strict=True)):
        node.name = f"{rack}-{number}"
        for vif in ({"vlan": 100}, {"vlan": 200, "tagged": True}):
            record = site.held_vif(port, f"{node.name}-vlan{vif['vlan']}")
            record.vif, record.details = record.vif | vif, {"vlan": vif["vlan"]}
            record.tag = vif["vlan"] if "tagged" in vif else 0
            record.goal, record.state, record.wired = Goal.WIRED, VifState.ACTIVE, True
            record.applied = wiring.wanted(port, [port], Goal.WIRED)
            records.append(record)
    site.seed(service, nodes, ports, records)


def _dry_run_seconds(service, env, file, changing):
    argv = [processes.command("ironic-vif"), "apply", "-", "--dry-run", "-f", "json"]
    env = Cli(service.url, **env).env
    began = time.perf_counter()
    # A process of its own, so that both versions pay for their imports.
    done = subprocess.run(argv, env=env, input=file, text=True, capture_output=True, check=True)
    seconds = time.perf_counter() - began
    if len({row["node"] for row in json.loads(done.stdout)}) != changing:
        raise RuntimeError(f"Not {changing} nodes would change: {done.stderr}")
    return seconds


def _released_entry_points(directory):
    release.extract(directory, ["setup.cfg"])
    setup = configparser.ConfigParser(interpolation=None)
    setup.read(pathlib.Path(directory, "setup.cfg"))
    return "".join(f"[{group}]{lines}\n" for group, lines in setup["options.entry_points"].items())


def _dry_runs(size):
    tenth, rest = size(FLEET // 10), size(FLEET - FLEET // 10)
    with contextlib.ExitStack() as stack:
        old_code = stack.enter_context(tempfile.TemporaryDirectory(prefix="ironic-vif-earlier-"))
        # The client loads each command that its package declares, and today's has more.
        metadata = pathlib.Path(old_code, "ironic_vif-0.dist-info")
        metadata.mkdir()
        (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: ironic-vif\nVersion: 0\n")
        (metadata / "entry_points.txt").write_text(_released_entry_points(old_code))
        sides = []
        for env in (release.old_code(old_code), {}):
            service = stack.enter_context(Service(CONFIG, env=env))
            _seed(service, "a", tenth)
            _seed(service, "b", rest)
            sides.append((service, env))
        for name, vlans, changing in (
            ("none", {"a": 100, "b": 100}, 0),
            ("a tenth", {"a": 101, "b": 100}, tenth),
            ("all", {"a": 101, "b": 101}, tenth + rest),
        ):
            old, new = (_dry_run_seconds(*side, _file(vlans), changing) for side in sides)
            yield figure(f"dry run where {name} would change, s", new)
            yield figure(f"the same at {release.RELEASE}, s", old)
            yield figure("times as fast", old / new, at_least=5)


def _requests(service, file):
    def logged():
        return len(_REQUEST.findall(service.log()))

    before = logged()
    Cli(service.url, OS_NETWORK_ENDPOINT_OVERRIDE=service.neutron.url).ok("apply", "-", input=file)
    return logged() - before


def apply_check(size):
    """The requests of `apply` for 100 nodes, and its dry run of 10,000."""
    count = size(RACK)
    with site.running(config=CONFIG) as service:
        service.neutron.configure(notify=None)
        racks.make_networks(service.lab)
        _seed(service, "a", count)
        site.seed(service, *site.machines(count, extra={"rack": "n"}))
        in_neutron = {"groups": [{"rack": "n", "target": "tenant", "vifs": racks.VIFS}]}
        for kind, file in (("standalone", _file({"a": 101})), ("neutron", json.dumps(in_neutron))):
            first, second = _requests(service, file), _requests(service, file)
            yield figure(f"requests for each {kind} node that changes", first / count, at_most=3)
            yield figure(f"requests for all {count} when none changes", second, at_most=2)
    yield from _dry_runs(size)
