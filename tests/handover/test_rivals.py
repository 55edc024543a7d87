"""Two runs of `apply` for two lessees, with the runs and the service killed at random."""

import collections
import contextlib
import itertools
import os
import random
import subprocess
import time

import pytest

from tests.handover import racks
from tests.support import processes
from tests.support.fake_switch import FakeSwitch
from tests.support.http import eventually

ROUNDS = int(os.environ.get("IRONIC_VIF_RIVAL_ROUNDS", "50"))
# Each lessee has the hundred VLANs from here on.
FIRST_VLAN = {"blue": 100, "red": 200}
SPLIT = {"mode": "split", "conductors": 2}
VICTIMS = ("nobody", "a run", "both runs", "a conductor")


def _vlans(lessee, number):
    """They differ in each round, so both runs want to change every node."""
    first = FIRST_VLAN[lessee] + number % 40 * 2
    return first, first + 1


def _start(rack, directory, lessee, number):
    native, tagged = _vlans(lessee, number)
    vifs = [{"vlan": native}, {"vlan": tagged, "tagged": True}]
    file = directory / f"{lessee}.yaml"
    file.write_text(rack.file(set_lessee=lessee, target="tenant", vifs=vifs))
    argv = [processes.command("ironic-vif"), "apply", file, "--parallel", "8"]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    return subprocess.Popen(argv, env=rack.cli.env, **quiet)


def _stored(rack):
    """By node, its lessee and VLANs. Asserts that those are one run's."""
    found = {}
    for name, row in rack.rows().items():
        vlans = tuple(each["vif"]["vlan"] for each in row["vifs"])
        wholes = [_vlans(row["lessee"], each) for each in range(40)] if row["lessee"] else [()]
        assert vlans in wholes, row
        found[name] = row["lessee"], vlans
    return found


def _play(service, rack, directory, chance, number, victim):
    before = _stored(rack)
    wanted = chance.randrange(1, len(before))
    with contextlib.ExitStack() as stack:
        runs = [stack.enter_context(_start(rack, directory, each, number)) for each in FIRST_VLAN]
        for run in runs:
            stack.callback(run.kill)
        while any(run.poll() is None for run in runs):
            if len(_stored(rack).items() - before.items()) >= wanted:
                break
            time.sleep(0.1)
        for run in chance.sample(runs, {"a run": 1, "both runs": 2}.get(victim, 0)):
            run.kill()
        if victim == "a conductor":
            chance.choice(service.conductors).kill()
            service.start()
        for run in runs:
            run.wait(300)


def _check_wire(rack):
    def settled():
        rows = rack.rows()
        for name, row in rows.items():
            assert row["state"] == "ready", row
            native, *tagged = [each["vif"]["vlan"] for each in row["vifs"]] or [None]
            assert rack.wire(name) == [(native, set(tagged))], row
        return True

    # A killed run's last requests may still be on their way.
    eventually(settled, 180)


def _check_usage(rack):
    for node, (lessee, vlans) in _stored(rack).items():
        usage = rack.lab.api.get(f"/v1/usage?node={node}").ok()["usage"]
        leases = [each for each in usage if each["kind"] == "node"]
        for earlier, later in itertools.pairwise(leases):
            assert earlier["end"] == later["start"], leases
        assert [each["lessee"] for each in leases if not each["end"]] == [lessee] * bool(lessee)
        held = [each for each in usage if each["kind"] == "vlan"]
        assert sorted(each["vlan"] for each in held if not each["end"]) == list(vlans)
        for each in held:
            assert 0 <= each["vlan"] - FIRST_VLAN[each["lessee"]] < 100, each
        for earlier, later in itertools.combinations(held, 2):
            if earlier["lessee"] != later["lessee"]:
                assert (earlier["end"] or "never") <= later["start"], (earlier, later)


def _contest(service, rack, directory, nodes, rounds, victims=VICTIMS):
    rack.add(nodes)
    chance, counts = random.Random(0), collections.Counter()
    for number in range(rounds):
        _play(service, rack, directory, chance, number, victim := chance.choice(victims))
        counts[f"killed {victim}"] += 1
        _check_wire(rack)
        lessees = {lessee for lessee, _ in _stored(rack).values()}
        counts["rounds that both lessees had a share in"] += lessees >= FIRST_VLAN.keys()
    _check_usage(rack)
    print(dict(counts))


@pytest.mark.slow
def test_a_short_contest(service, rack, tmp_path):
    _contest(service, rack, tmp_path, nodes=8, rounds=2, victims=["a run"])


@pytest.mark.longest
@pytest.mark.parametrize(
    "deployment",
    [
        {"database": "sqlite", "mode": "embedded"},
        {"database": "mariadb", **SPLIT},
        {"database": "postgresql", **SPLIT},
    ],
    ids=lambda each: each["database"],
)
def test_every_node_is_wholly_one_lessee_s(start_service, tmp_path, deployment):
    with FakeSwitch() as switch:
        config = processes.merge_config(
            racks.config(switch, **racks.SHORT_TIMEOUT), {"DEFAULT": {"rpc_call_timeout": 5}}
        )
        service = start_service(config, neutron=False, env=switch.env, **deployment)
        _contest(service, racks.Rack(service.lab, switch), tmp_path, nodes=40, rounds=ROUNDS)
