"""Just enough of Keystone for keystonemiddleware to validate tokens."""

import http.server
import json
import secrets
import threading

from tests.support import processes

_IMPLIED = ["admin", "manager", "member", "reader"]
_DOMAIN = {"id": "default", "name": "Default"}


class FakeKeystone:
    def __init__(self):
        self.down = False
        self._tokens = {}
        self._server = http.server.ThreadingHTTPServer(
            ("127.0.0.1", processes.free_port()), _Handler
        )
        self._server.keystone = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v3"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    @property
    def issued(self):
        return len(self._tokens)

    def config(self):
        return {
            "DEFAULT": {"auth_strategy": "keystone"},
            "keystone_authtoken": {
                "auth_type": "password",
                "auth_url": self.url,
                "www_authenticate_uri": self.url,
                "user_id": "ironic-vif",
                "password": "unchecked",
                "project_id": "service",
                "http_request_max_retries": 0,
            },
        }

    def token(self, scope, role):
        """The scope is "system", "domain" or a project's id."""
        roles = _IMPLIED[_IMPLIED.index(role) :] if role in _IMPLIED else [role]
        scopes = {"system": {"system": {"all": True}}, "domain": {"domain": _DOMAIN}}
        project = {"project": {"id": scope, "name": scope, "domain": _DOMAIN}}
        endpoints = [
            {"id": kind, "interface": kind, "url": self.url} for kind in ("internal", "public")
        ]
        token = secrets.token_hex(16)
        self._tokens[token] = {
            "methods": ["password"],
            "issued_at": "2020-01-01T00:00:00.000000Z",
            "expires_at": "2999-01-01T00:00:00.000000Z",
            "user": {"id": token[:8], "name": f"{scope}-{role}", "domain": _DOMAIN},
            "roles": [{"id": name, "name": name} for name in roles],
            "catalog": [{"id": "identity", "type": "identity", "endpoints": endpoints}],
            **scopes.get(scope, project),
        }
        return token

    def answer(self, method, path, subject):
        if self.down:
            return 503, {}, ""
        if not path.startswith("/v3/auth/tokens"):
            links = [{"rel": "self", "href": self.url}]
            return 200, {"version": {"id": "v3.14", "status": "stable", "links": links}}, ""
        if method == "POST":
            subject = self.token("service", "service")
        if subject not in self._tokens:
            return 404, {}, ""
        return 200, {"token": self._tokens[subject]}, subject


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        subject = self.headers.get("X-Subject-Token")
        status, body, subject = self.server.keystone.answer(self.command, self.path, subject)
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("X-Subject-Token", subject)
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass
