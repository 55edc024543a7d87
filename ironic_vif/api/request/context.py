"""What is known about one request. The hooks fill it in, and handlers are given it."""

import re
import time
from dataclasses import dataclass
from wsgiref.types import WSGIEnvironment

import pecan
from oslo_context import context as oslo_context

from ironic_vif.api.auth.identity import Identity
from ironic_vif.api.request import versions
from ironic_vif.api.request.route import Route
from ironic_vif.api.waiting.conductor_client import ConductorClient
from ironic_vif.api.waiting.waiters import Waiters
from ironic_vif.db.engine import Database
from ironic_vif.doctor.monitor import Monitor
from ironic_vif.model.records import Caller, Json, Nic, Node

# The key of the WSGI environment that holds the context.
KEY = "ironic_vif.context"

_ANONYMOUS = Identity("-")
_REQUEST_ID = re.compile(r"req-[0-9a-f-]{36}")


@dataclass(frozen=True)
class Backend:
    db: Database
    conductors: ConductorClient
    waiters: Waiters
    monitor: Monitor


class RequestContext:
    # Set once Pecan has found the handler.
    route: Route

    def __init__(self, backend: Backend, environ: WSGIEnvironment) -> None:
        self.db, self.conductors, self.waiters = backend.db, backend.conductors, backend.waiters
        self.monitor = backend.monitor
        # The request as it was sent. Pecan sees less of it; framework/middleware.py says why.
        self.environ = environ
        self.began = time.monotonic()
        inbound = environ.get("HTTP_X_OPENSTACK_REQUEST_ID", "")
        self.log_context = oslo_context.RequestContext(
            global_request_id=inbound if _REQUEST_ID.fullmatch(inbound) else None
        )
        self.url_path: str = environ.get("PATH_INFO", "").encode("latin-1").decode(errors="replace")
        # The path in the form that routes have.
        self.segments: list[str] = []
        # The path's last segment ended in .json, which old microversions ignore.
        self.had_suffix = False
        self.minor = versions.MINIMUM
        self.identity = _ANONYMOUS
        self.base_url = ""
        # The values of the route's variables, and of its query parameters.
        self.path: dict[str, str] = {}
        self.query: Json = {}
        # The body is neither absent nor an empty JSON value.
        self.has_body = False
        # Which of the route's rules let the caller in.
        self.granted_rule = ""
        # What the path names, once lookup.py has read it.
        self.node: Node | None = None
        self.nic: Nic | None = None
        self.response_headers: dict[str, str] = {}

    @property
    def caller(self) -> Caller:
        who = self.identity
        return Caller(self.log_context.request_id, who.name, who.project, who.credentials)

    def url(self, path: str) -> str:
        return f"{self.base_url}/v1/{path}"

    def set_location(self, path: str) -> None:
        self.response_headers["Location"] = self.url(path)


def current() -> RequestContext:
    context: RequestContext = pecan.request.environ[KEY]
    return context
