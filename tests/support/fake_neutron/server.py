"""The HTTP side of the fake, and its controls under /_mock.

It parses HTTP by hand because benchmarks share their cores with it, and
``http.server`` spends more on a request than all the rest of the fake.
"""

import collections
import contextlib
import http
import json
import socket
import socketserver
import threading
import time
import urllib.parse

from tests.support.fake_neutron.binding import is_bound, links_of
from tests.support.fake_neutron.faults import Faults
from tests.support.fake_neutron.resources import revised
from tests.support.fake_neutron.store import DEFAULT_CONFIG, Store
from tests.support.fake_neutron.tables import RefusalError, bad_request

# A request with this header is neither counted nor disturbed.
OBSERVER_HEADER = "x-mock-observer"
MAX_REQUEST_LINE = 4094
EXTENSIONS = (
    "binding",
    "provider",
    "multi-provider",
    "segment",
    "standard-attr-revisions",
    "revision-if-match",
    "trunk",
    "trunk-details",
)
PROXY_PAGE = "<html><body><h1>504 Gateway Time-out</h1></body></html>"
Request = collections.namedtuple("Request", "method target headers text")


class Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        self.server.sockets.add(self.connection)
        try:
            with contextlib.suppress(ConnectionError):
                self._serve()
        finally:
            self.server.sockets.discard(self.connection)

    def _serve(self):
        first = True
        while request := self._read():
            answer = self.server.answer(request, first)
            if answer is None:
                return
            self._write(*answer)
            if request.headers.get("connection", "").lower() == "close":
                return
            first = False

    def _read(self):
        words = self.rfile.readline().decode("latin-1").split()
        if len(words) != 3:
            return None
        headers = {}
        while line := self.rfile.readline().strip():
            name, _, value = line.decode("latin-1").partition(":")
            headers[name.lower()] = value.strip()
        body = self.rfile.read(int(headers.get("content-length", 0)))
        return Request(*words[:2], headers, body.decode(errors="replace"))

    def _write(self, status, body):
        if isinstance(body, str):
            data, kind = body, "text/html"
        else:
            data, kind = "" if body is None else json.dumps(body), "application/json"
        self.wfile.write(
            f"HTTP/1.1 {status} {http.HTTPStatus(status).phrase}\r\n"
            f"Content-Type: {kind}\r\n"
            f"Content-Length: {len(data)}\r\n\r\n{data}".encode()
        )


def _refusing(function, *arguments):
    try:
        return function(*arguments)
    except RefusalError as refusal:
        return refusal.status, refusal.body
    except (ValueError, KeyError, TypeError) as error:
        return 400, bad_request(f"Malformed request: {error!r}").body


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 1024

    def __init__(self, port):
        super().__init__(("127.0.0.1", port), Handler)
        self.store = Store(f"http://127.0.0.1:{port}/v2.0/")
        self.faults = Faults()
        self.sockets = set()

    def server_close(self):
        super().server_close()
        self.store.notifier.close()
        for connection in list(self.sockets):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def answer(self, request, new_connection):
        """The status and the body, or None to drop the connection."""
        if request.target.startswith("/_mock/"):
            return _refusing(self._control, request)
        if OBSERVER_HEADER in request.headers:
            return _refusing(self._neutron, request)
        rule = self.faults.pick(request.method, request.target, request.text, new_connection)
        if self.store.config["outage"]:
            return None
        patience = rule.get("proxy_timeout", self.store.config["proxy_timeout"])
        if patience is None:
            return self._delayed(request, rule)
        answers = []
        behind = threading.Thread(
            target=lambda: answers.append(self._delayed(request, rule)), daemon=True
        )
        behind.start()
        behind.join(patience)
        return answers[0] if answers and "proxy_timeout" not in rule else (504, PROXY_PAGE)

    def _delayed(self, request, rule):
        if "delay" in rule:
            time.sleep(rule["delay"])
        if "hold" not in rule:
            return self._disturbed(request, rule)
        hold = self.faults.holds[rule["hold"]]
        if rule.get("apply"):
            answer = self._disturbed(request, rule)
            hold.released.wait()
        else:
            hold.released.wait()
            answer = self._disturbed(request, rule)
        hold.statuses.append(answer and answer[0])
        return answer

    def _disturbed(self, request, rule):
        if "status" not in rule and not rule.get("drop"):
            return _refusing(self._neutron, request)
        if rule.get("apply"):
            _refusing(self._neutron, request)
        if rule.get("drop"):
            return None
        refusal = RefusalError(rule["status"], "InjectedFault")
        return refusal.status, refusal.body

    def _neutron(self, request):
        if len(f"{request.method} {request.target} HTTP/1.1") > MAX_REQUEST_LINE:
            raise RefusalError(414, "HTTPRequestURITooLong")
        path, _, query = request.target.partition("?")
        parts = [p for p in path.removesuffix(".json").split("/") if p]
        if len(parts) < 2 or parts[0] != "v2.0" or parts[1] == "extensions":
            return 200, self._discovery(parts)
        answer = self.store.handle(
            request.method,
            parts[1:],
            urllib.parse.parse_qs(query) if query else {},
            request.text,
            request.headers.get("if-match"),
        )
        if request.method != "GET" and self.store.config["event_first"]:
            self.store.notifier.flush()
        return answer

    def _discovery(self, parts):
        def links(path=""):
            return [{"rel": "self", "href": self.store.base_url + path}]

        match parts:
            case []:
                version = {"id": "v2.0", "status": "CURRENT", "links": links()}
                return {"versions": [version]}
            case ["v2.0"]:
                return {
                    "resources": [
                        {"name": t[:-1], "collection": t, "links": links(t)}
                        for t in self.store.tables
                    ]
                }
            case ["v2.0", "extensions"]:
                return {
                    "extensions": [
                        {"alias": a, "name": a, "description": "", "links": []}
                        for a in EXTENSIONS
                        if a not in self.store.config["lacks_extensions"]
                    ]
                }
        raise RefusalError(404, "HTTPNotFound")

    def _control(self, request):
        route = request.target.split("/")[2:]
        body = json.loads(request.text or "null")
        faults = self.faults
        if route[0] == "switch":
            # The rules and holds of the switches work as those of the requests do.
            faults, route = self.store.switches.faults, route[1:]
        with self.faults.lock, self.store.lock:
            if request.method == "GET":
                return 200, self._report(faults, route, body)
            self._command(faults, request.method, route, body)
        return 204, None

    def _report(self, faults, route, body):
        store = self.store
        match route:
            case ["switch-ports"]:
                return [store.switches.ports[name].view() for name in body]
            case ["calls"]:
                return {
                    "total": faults.total,
                    "connections": faults.connections,
                    "recent": list(faults.recent),
                }
            case ["holds", name]:
                hold = faults.holds[name]
                return {"arrived": hold.arrived, "statuses": [*hold.statuses]}
            case ["peaks"]:
                return dict(store.binder.peaks)
            case ["violations"]:
                return list(store.binder.violations)
            case ["events"]:
                notifier = store.notifier
                return {"delivered": notifier.delivered, "lost": notifier.lost}
        raise RefusalError(404, "HTTPNotFound")

    def _command(self, faults, method, route, body):
        store = self.store
        match method, route:
            case "POST", ["faults"]:
                faults.rules = list(body)
            case "PATCH", ["faults"]:
                faults.rules.extend(body)
            case "POST" | "PATCH", ["config"]:
                if unknown := sorted(body.keys() - DEFAULT_CONFIG.keys()):
                    raise bad_request(f"Unknown settings {unknown}")
                base = DEFAULT_CONFIG if method == "POST" else store.config
                store.configure({**base, **body})
            case "PATCH", ["ports", ident]:
                store.ports.save(revised(store.ports.find(ident), body))
            case "POST", ["restore"]:
                for network in body["networks"]:
                    if network["id"] not in store.networks.rows:
                        store.networks.create(network)
                for port in body["ports"]:
                    store.ports.save(port)
                    if is_bound(port):
                        store.switches.send("plug", links_of(port), port)
            case "DELETE", ["calls"]:
                faults.reset_calls()
            case "DELETE", ["holds", *names]:
                for name in names or faults.holds:
                    faults.holds[name].released.set()
            case "DELETE", ["peaks"]:
                store.binder.peaks.clear()
            case "DELETE", ["violations"]:
                store.binder.violations.clear()
            case _:
                raise RefusalError(404, "HTTPNotFound")
