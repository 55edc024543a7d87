"""Have a release write ``database/``, and kill it with work unfinished.

Install the release in an environment of its own, and name that environment's commands:

    python -m tests.compat.make_database /path/to/venv/bin

The files there were made in this way by the commit f6b7a98, and were not edited:

- ``dump.sql`` is the SQLite database after the kill.
- ``neutron.json`` has the fake Neutron's networks and ports at that moment.
- ``answers.json`` has what the release's API said just before, and the time of the kill.

Each node is named for its case and was given one tenant VIF. ``noop`` stores none.
"""

import contextlib
import json
import pathlib
import sqlite3
import sys
import time

from tests.support.fake_neutron import FakeNeutron
from tests.support.http import eventually
from tests.support.lab import Lab, link
from tests.support.service import Service, neutron_config
from tests.support.vifs import ASYNC, event, patch, post_events

DIRECTORY = pathlib.Path(__file__).with_name("database")
LISTS = {
    "nodes": "/v1/nodes?fields=uuid,name,driver,network_interface,provision_state,extra,created_at",
    "ports": "/v1/ports/detail",
    "portgroups": "/v1/portgroups/detail",
    "vifs": "/v1/vifs",
    "history": "/v1/history?limit=1000",
}


class Fleet:
    def __init__(self, lab):
        self.lab, self.api, self.neutron = lab, lab.api, lab.neutron

    def node(self, name, interface, target="tenant", bond=False, ports=1):
        """A node at its target, and a VIF that is not yet attached to it."""
        node = self.lab.node(name=name, network_interface=interface, extra={"rack": "r1 é"})
        if bond:
            self.lab.group(node, members=2)
        for _ in range(0 if bond else ports):
            self.lab.port(node)
        self.lab.set_target(node, target)
        return node, self.lab.vif() if interface in ("flat", "neutron") else f"vif-{name}"

    def attached(self, name, interface, **options):
        node, vif = self.node(name, interface, **options)
        if interface == "standalone":
            self.lab.attach(node, vif, ASYNC, vlan=100).ok()
            post_events(self.api, event(vif))
        else:
            self.lab.attach(node, vif).ok()
        return node, vif

    def add_settled(self):
        for interface in ("neutron", "standalone"):
            self.attached(f"{interface}-port", interface)
            self.attached(f"{interface}-bond", interface, bond=True)
        self.attached("flat", "flat")
        self.attached("noop", "noop")
        node, _ = self.attached("provisioning", "neutron", ports=2)
        self.lab.set_target(node, "provisioning")

        node, vif = self.attached("error-recabled", "neutron")
        self.neutron.force(vif, status="DOWN")
        post_events(self.api, event(vif, "unbind_port", "DOWN"))
        eventually(lambda: self.lab.vif_state(vif) == "error")
        port = self.api.get(f"/v1/vifs/{vif}").ok()["port_uuid"]
        patch(self.api, f"/v1/ports/{port}", local_link_connection=link(port_id="recabled")).ok()

    def add_unfinished(self):
        lab, held = self.lab, []
        self.neutron.configure(events=False)
        # Neutron never gets this bind.
        node, vif = self.attached("moving", "neutron", target="none")
        held.append(self.neutron.hold("PUT", vif))
        lab.set_target(node, "tenant", wait=False)
        # Neutron makes this one, and its answer is lost.
        node, vif = self.node("neutron-attaching", "neutron")
        held.append(self.neutron.hold("PUT", vif, apply=True))
        lab.attach(node, vif, ASYNC).ok()
        lab.attach(*self.node("standalone-attaching", "standalone"), ASYNC, vlan=100).ok()
        # Neutron never gets this unbind.
        node, vif = self.attached("neutron-detaching", "neutron")
        held.append(self.neutron.hold("PUT", vif))
        lab.detach(node, vif, ASYNC).ok()
        lab.detach(*self.attached("standalone-detaching", "standalone"), ASYNC).ok()
        for request in held:
            request.wait()


def _without_links(items):
    """They name the port on which the release happened to listen."""
    return [{k: v for k, v in item.items() if "'href'" not in repr(v)} for item in items]


def _write_json(name, document):
    """One record on each line, so that a search finds it whole."""

    def text(value):
        if isinstance(value, list):
            return "[\n" + ",\n".join(map(json.dumps, value)) + "\n]"
        return json.dumps(value)

    parts = (f'"{key}": {text(value)}' for key, value in document.items())
    (DIRECTORY / name).write_text("{\n" + ",\n".join(parts) + "\n}\n")


def main(commands):
    class Release(Service):
        def _command(self, name):
            return pathlib.Path(commands, name)

    with FakeNeutron() as neutron, Release(neutron_config(neutron.url)) as service:
        neutron.configure(notify=service.url)
        fleet = Fleet(Lab(service.api, neutron))
        fleet.add_settled()
        fleet.add_unfinished()
        answers = {
            kind: _without_links(service.api.get(path).ok()[kind]) for kind, path in LISTS.items()
        }
        service.kill()
        _write_json("answers.json", {"killed_at": time.time(), **answers})
        _write_json("neutron.json", neutron.dump())
        path = service.config["database"]["connection"].removeprefix("sqlite:///")
        with contextlib.closing(sqlite3.connect(path)) as database:
            (DIRECTORY / "dump.sql").write_text("\n".join(database.iterdump()) + "\n", "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
