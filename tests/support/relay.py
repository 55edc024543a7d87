"""The bare-metal endpoint as Neutron sees it.

Neutron reads its endpoint once and is slow to start, so it talks to this
relay, and tests choose the service behind it. With none, the relay answers
just enough for Neutron's notifier and its agent.
"""

import collections
import contextlib
import http.server
import json
import threading

from tests.support import processes
from tests.support.http import LATEST, Client

NOT_FORWARDED = {"connection", "content-length", "date", "server"}


class Relay(processes.Managed):
    """``events`` holds each event, with the ``answer`` that its batch got."""

    def __init__(self):
        super().__init__()
        self.port = processes.free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.events = []
        self.methods = collections.Counter()
        # What the agent is told while no service is behind the relay.
        self.ports = []
        self._losing = False
        self._service = self._listener = None

    def start(self):
        server = http.server.ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
        server.relay = self
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        self.resources.callback(server.server_close)
        self.resources.callback(server.shutdown)
        return self

    @contextlib.contextmanager
    def leading_to(self, url, events_to=None):
        before = self._service, self._listener
        self._service, self._listener = Client(url, None), Client(events_to or url, None)
        try:
            yield
        finally:
            self._service, self._listener = before

    @contextlib.contextmanager
    def losing_events(self):
        self._losing = True
        try:
            yield
        finally:
            self._losing = False

    def events_of(self, port):
        return [event for event in self.events if event["port_id"] == port]

    def answer(self, method, path, headers, body):
        """The status, headers and text for one request."""
        self.methods[method] += 1
        if not path.endswith("/events"):
            return self._pass_on(method, path, headers, body)
        if self._losing:
            return 503, {}, ""
        answer = self._pass_on(method, path, headers, body)
        self.events.extend({**event, "answer": answer[0]} for event in json.loads(body)["events"])
        return answer

    def _pass_on(self, method, path, headers, body):
        route = path.partition("?")[0].rstrip("/")
        if service := self._listener if route.endswith("/events") else self._service:
            try:
                reply = service.request(method, path, headers=headers, raw=body)
            except OSError:
                # The agent exits for good if discovery fails.
                if route not in {"", "/v1"}:
                    return 503, {}, ""
            else:
                return reply.status, reply.headers, reply.text
        if route == "/v1/events":
            return 204, {}, ""
        version = {
            "id": "v1",
            "status": "CURRENT",
            "min_version": "1.1",
            "version": LATEST,
            "links": [{"rel": "self", "href": f"{self.url}/v1/"}],
        }
        documents = {
            "": {"versions": [version]},
            "/v1": {"version": version},
            "/v1/ports/detail": {"ports": self.ports},
        }
        if route not in documents:
            return 404, {}, ""
        return 200, {"Content-Type": "application/json"}, json.dumps(documents[route])


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, headers, text = self.server.relay.answer(
            self.command, self.path, _forwarded(self.headers), body or None
        )
        data = text.encode()
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in _forwarded(headers).items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    def do_POST(self):
        self.do_GET()

    do_PUT = do_DELETE = do_POST

    def log_message(self, *args):
        pass


def _forwarded(headers):
    return {k: v for k, v in headers.items() if k.lower() not in NOT_FORWARDED}
