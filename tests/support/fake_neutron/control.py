"""Starts a fake Neutron and steers it through its /_mock routes."""

import contextlib
import json
import sys
import threading
import typing
import uuid

from tests.support import processes
from tests.support.fake_neutron.server import OBSERVER_HEADER, Server
from tests.support.fake_neutron.switch import switch_port_of
from tests.support.http import Client, eventually

ALWAYS = 10**9


class Call(typing.NamedTuple):
    method: str
    path: str
    body: dict | None


class Carried(typing.NamedTuple):
    """The id of a switch port's untagged network, and those of its tagged ones by VLAN."""

    untagged: str | None
    tagged: dict


def _add_rule(api, route, method, path, rule):
    rule["path"] = path
    if method:
        rule["method"] = method
    if rule.get("times", 1) is None:
        rule["times"] = ALWAYS
    api.patch(route, [rule]).ok()


class FakeNeutron(processes.Managed):
    """Requests through ``api`` are not counted and meet no fault."""

    def __init__(self, own_process=False):
        super().__init__()
        self._in_thread = not own_process
        self.port = processes.free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = Client(self.url, None, {OBSERVER_HEADER: "yes"})
        self.switch = Switch(self.api)
        self.process = None

    def start(self):
        undo = self.resources.callback
        undo(self.api.close)
        if self._in_thread:
            server = Server(self.port)
            # For a test that cannot afford a request for each look.
            self.store = server.store
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            undo(server.server_close)
            undo(server.shutdown)
        else:
            self.process = processes.Process(
                "fake-neutron",
                [sys.executable, "-m", __package__, self.port],
                self.own_directory(),
                {"PYTHONPATH": str(processes.PROJECT_ROOT)},
            )
            self.own_process(self.process)
            self.process.wait_until(lambda: self.api.get("/").ok())
        return self

    def configure(self, **settings):
        """Change some of the settings in ``store.DEFAULT_CONFIG``."""
        self.api.patch("/_mock/config", settings).ok()

    def reset(self, **settings):
        """Drop faults, holds, records and settings. The ports stay."""
        self.clear_faults()
        self.api.post("/_mock/config", settings).ok()
        for record in ("holds", "switch/holds", "calls", "peaks", "violations"):
            self.api.delete(f"/_mock/{record}").ok()

    def fail(self, method=None, path="", **rule):
        """Disturb requests by method and by a part of their path.

        ``body``: only those whose body holds this text. ``skip``: let so many
        pass first. ``times``: 1 by default, None for all. ``delay``: seconds
        to wait first. ``status``: answer with this error. ``drop``: close the
        connection instead. ``apply``: take effect in spite of either.
        ``proxy_timeout``: answer with a proxy's 504 page after at most so many
        seconds, while the request goes on.
        """
        _add_rule(self.api, "/_mock/faults", method, path, rule)

    def clear_faults(self):
        self.api.post("/_mock/faults", []).ok()
        self.switch.clear_faults()

    def hold(self, method=None, path="", **rule):
        """Keep requests, chosen as by ``fail``, waiting for a release.

        They land on release, even if their sender is gone. With ``apply`` they
        land at once and only the reply waits.
        """
        name = uuid.uuid4().hex
        self.fail(method, path, hold=name, **rule)
        return Held(self.api, f"/_mock/holds/{name}")

    @contextlib.contextmanager
    def outage(self):
        self.configure(outage=True)
        try:
            yield
        finally:
            self.configure(outage=False)

    def force(self, port, **fields):
        """Overwrite fields of a port, such as its status, with no event."""
        self.api.patch(f"/_mock/ports/{port}", fields).ok()

    def dump(self):
        """The networks and the ports, for ``restore``."""
        return {kind: self.api.get(f"/v2.0/{kind}").ok()[kind] for kind in ("networks", "ports")}

    def restore(self, dump):
        """Add another fake's networks and ports, with their ids and revisions, and no event."""
        self.api.post("/_mock/restore", dump).ok()

    def calls(self, method=None, about=""):
        """The latest calls, by method and by a text in their path or body."""
        calls = []
        for line in self.api.get("/_mock/calls").ok()["recent"]:
            verb, path, *body = line.split(" ", 2)
            if about in line and method in {None, verb}:
                decoded = json.loads(body[0]) if body else None
                calls.append(Call(verb, path, decoded))
        return calls

    def writes(self, about=""):
        return [c for c in self.calls(about=about) if c.method != "GET"]

    def call_count(self):
        return self.api.get("/_mock/calls").ok()["total"]

    def reset_calls(self):
        self.api.delete("/_mock/calls").ok()

    def peaks(self):
        """The most binds in flight at once, by "switch_id/switch_info"."""
        return self.api.get("/_mock/peaks").ok()

    def violations(self):
        """Each time a host was bound to a service network and another."""
        return self.api.get("/_mock/violations").ok()

    def events(self):
        """How many events were ``delivered`` and how many ``lost``."""
        return self.api.get("/_mock/events").ok()


class Switch:
    """The model switches. A link names a switch port; in a fault, None means any.

    An action is "plug" or "unplug", or "tag" or "untag" for a live trunk's
    subports. Faults take ``skip`` and ``times`` as ``FakeNeutron.fail`` does.
    With ``body="first"`` they spare the plug that any update of a DOWN port repeats.
    """

    def __init__(self, api):
        self._api = api

    def read(self, links):
        """At one instant, each one's networks, ``commands`` and those still ``pending``."""
        return self._api.get("/_mock/switch-ports", list(map(switch_port_of, links))).ok()

    def carries(self, link):
        [port] = self.read([link])
        return Carried(port["untagged"], {int(tag): net for tag, net in port["tagged"].items()})

    def commands(self, link):
        """The action and the VIF of each command that took effect, in that order."""
        [port] = self.read([link])
        return [(c["action"], c["vif"]) for c in port["commands"] if not c["refused"]]

    def delay(self, link, action, seconds, **rule):
        """Let the next such command lag. The request that caused it waits."""
        self._disturb(link, action, delay=seconds, **rule)

    def refuse(self, link, action="plug", **rule):
        self._disturb(link, action, refuse=True, **rule)

    def hold(self, link, action="plug", **rule):
        """Keep the next such command, and its request, waiting for a release."""
        name = uuid.uuid4().hex
        self._disturb(link, action, hold=name, **rule)
        return Held(self._api, f"/_mock/switch/holds/{name}")

    def clear_faults(self):
        self._api.post("/_mock/switch/faults", []).ok()

    def _disturb(self, link, action, **rule):
        path = switch_port_of(link) if link else ""
        _add_rule(self._api, "/_mock/switch/faults", action, path, rule)


class Held:
    def __init__(self, api, path):
        self._api = api
        self._path = path

    def wait(self, count=1, timeout=30):
        """Wait until so many requests have arrived."""
        eventually(lambda: self._state()["arrived"] >= count, timeout)

    def release(self):
        """Let the requests land, and return the statuses that they got."""
        self._api.delete(self._path).ok()
        arrived = self._state()["arrived"]
        eventually(lambda: len(self._state()["statuses"]) >= arrived)
        return self._state()["statuses"]

    def _state(self):
        return self._api.get(self._path).ok()
