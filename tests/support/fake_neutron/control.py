"""Starts a fake Neutron and steers it through its /_mock routes."""

import contextlib
import json
import sys
import threading
import typing
import uuid

from tests.support import processes
from tests.support.fake_neutron.server import OBSERVER_HEADER, Server
from tests.support.http import Client, eventually

ALWAYS = 10**9


class Call(typing.NamedTuple):
    method: str
    path: str
    body: dict | None


class FakeNeutron(processes.Managed):
    """Requests through ``api`` are not counted and meet no fault."""

    def __init__(self, own_process=False):
        super().__init__()
        self._in_thread = not own_process
        self.port = processes.free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = Client(self.url, None, {OBSERVER_HEADER: "yes"})
        self.process = None

    def start(self):
        undo = self.resources.callback
        undo(self.api.close)
        if self._in_thread:
            server = Server(self.port)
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
        for record in ("holds", "calls", "peaks", "violations"):
            self.api.delete(f"/_mock/{record}").ok()

    def fail(self, method=None, path="", **rule):
        """Disturb requests by method and by a part of their path.

        ``body``: only those whose body holds this text. ``skip``: let so many
        pass first. ``times``: 1 by default, None for all. ``delay``: seconds
        to wait first. ``status``: answer with this error. ``drop``: close the
        connection instead. ``apply``: take effect in spite of either.
        """
        rule["path"] = path
        if method:
            rule["method"] = method
        if rule.get("times", 1) is None:
            rule["times"] = ALWAYS
        self.api.patch("/_mock/faults", [rule]).ok()

    def clear_faults(self):
        self.api.post("/_mock/faults", []).ok()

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
