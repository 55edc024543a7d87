"""The Pecan application: every request passes the same steps, in the order written here."""

import functools
import re
import time
import urllib.parse
import wsgiref.util
from collections.abc import Sequence
from typing import Any
from wsgiref.types import WSGIEnvironment

import pecan
import webob
from oslo_context import context
from oslo_log import log
from prometheus_client import Counter, Histogram
from webob import acceptparse

from ironic_vif.api import versions
from ironic_vif.api.auth.identity import Authenticator, Identity
from ironic_vif.api.call import Backend, Call
from ironic_vif.api.v1 import out_of_scope
from ironic_vif.api.web import body, reply, shapes
from ironic_vif.api.web.reply import Reply
from ironic_vif.api.web.routing import PUBLIC, Route, Table
from ironic_vif.conf import CONF
from ironic_vif.model import errors, faults

LOG = log.getLogger(__name__)
ACCESS_LOG = log.getLogger("ironic_vif.api.access")

REQUESTS = Counter("ironic_vif_requests", "HTTP requests", ["method", "route", "status"])
REQUEST_SECONDS = Histogram(
    "ironic_vif_request_seconds",
    "Time taken to answer an HTTP request",
    ["method", "route"],
    buckets=(0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300),
)

_ANONYMOUS = Identity("-")
_REQUEST_ID = re.compile(r"req-[0-9a-f-]{36}")
_BASE_URL = re.compile(r"https?://[A-Za-z0-9._:\[\]%-]+(/[A-Za-z0-9._~%/-]*)?")
_CONSTANT_HEADERS = [
    ("X-OpenStack-Ironic-API-Minimum-Version", f"1.{versions.MINIMUM}"),
    ("X-OpenStack-Ironic-API-Maximum-Version", f"1.{versions.MAXIMUM}"),
    ("X-Content-Type-Options", "nosniff"),
]


class _Request(webob.Request):
    """Shows Pecan no arguments, which it would parse without limits and mix with the path's."""

    GET = params = json = webob.multidict.MultiDict()  # type: ignore[assignment]
    content_type = ""

    @property
    def path_info(self) -> str:  # type: ignore[override]
        return str(self.environ.get("PATH_INFO", "")).encode("latin-1").decode(errors="replace")


class _Steps(pecan.hooks.PecanHook):  # type: ignore[misc]
    def __init__(self, backend: Backend, authenticate: Authenticator) -> None:
        self._backend = backend
        self._authenticate = authenticate
        self._public_endpoint: str = (CONF.api.public_endpoint or "").rstrip("/")

    def on_route(self, state: Any) -> None:
        request = state.request
        inbound = request.environ.get("HTTP_X_OPENSTACK_REQUEST_ID", "")
        known = inbound if _REQUEST_ID.fullmatch(inbound) else None
        current = context.RequestContext(global_request_id=known)
        call = Call(self._backend, request, current.request_id)
        call.identity = _ANONYMOUS
        request.pecan.update(call=call, began=time.monotonic(), headers={}, context=current)

    def before(self, state: Any) -> None:
        notes, environ = state.request.pecan, state.request.environ
        call: Call = notes["call"]
        route = call.route
        if route.rule != PUBLIC:
            if faults.OVERLOADED in environ:
                raise errors.Overloaded("The service has too many requests in progress.")
            call.identity = self._authenticate(environ, notes["headers"])
            notes["context"].user_id = call.identity.name
        if route.produces and not _acceptable(environ.get("HTTP_ACCEPT", ""), route.produces):
            raise errors.NotAcceptable(f"This route answers only with {route.produces}.")
        call.base_url = self._public_endpoint or _base_url(environ)
        call.path = {name: shapes.IDENT.parse(name, value) for name, value in call.path.items()}
        query = environ.get("QUERY_STRING")
        call.query = route.query.parse(_parameters(query)) if query else {}
        call.authorise()
        call.body = body.read(environ)

    def on_error(self, state: Any, error: Exception) -> webob.Response:
        if not isinstance(error, errors.Error):
            LOG.error("A request failed unexpectedly", exc_info=error)
            error = errors.Error("An internal error occurred. The log has it by its request id.")
        return _response(state.request.pecan, reply.for_error(error))

    def after(self, state: Any) -> None:
        notes, environ = state.request.pecan, state.request.environ
        seconds, status = time.monotonic() - notes["began"], state.response.status_code
        route = getattr(notes["call"], "route", None)
        labels = (route.method, route.path) if route else ("", "")
        REQUESTS.labels(*labels, status).inc()
        REQUEST_SECONDS.labels(*labels).observe(seconds)
        query = environ.get("QUERY_STRING")
        line = f"{environ['REQUEST_METHOD']} {environ.get('PATH_INFO')}{'?' if query else ''}"
        ACCESS_LOG.info(
            "%a %a %d %d bytes %.1f ms",
            environ.get("REMOTE_ADDR", ""),
            (line + (query or ""))[:2000],
            status,
            state.response.content_length or 0,
            seconds * 1000,
        )


@pecan.expose(content_type=reply.JSON)  # type: ignore[untyped-decorator]
def _controller(call: Call) -> Reply:
    result = call.route.handler(call)
    return result if isinstance(result, Reply) else Reply(204 if result is None else 200, result)


class Dispatcher(pecan.core.PecanBase):  # type: ignore[misc]
    def __init__(
        self, routes: Sequence[Route], backend: Backend, authenticate: Authenticator
    ) -> None:
        super().__init__(
            Table(routes),
            hooks=[_Steps(backend, authenticate)],
            guess_content_type_from_ext=False,
            request_cls=_Request,
            response_cls=webob.Response,
        )

    def route(self, request: Any, table: Table, path: str) -> tuple[Any, list[str]]:
        notes, environ = request.pecan, request.environ
        call: Call = notes["call"]
        segments = path.strip("/").split("/") if path.strip("/") else []
        if segments and not table.has_top_level(segments[0]):
            # Bookmark links leave the version out.
            segments.insert(0, "v1")
        if segments[:1] == ["v1"]:
            call.minor = versions.negotiate(
                environ.get("HTTP_OPENSTACK_API_VERSION", ""),
                environ.get("HTTP_X_OPENSTACK_IRONIC_API_VERSION", ""),
            )
            notes["headers"][versions.HEADER] = f"1.{call.minor}"
            if call.minor < versions.NO_JSON_SUFFIX and segments[-1].endswith(".json"):
                segments[-1], call.had_suffix = segments[-1].removesuffix(".json"), True

        routes, call.path = table.match(segments)
        if not routes:
            out_of_scope.refuse(segments)
            raise errors.NotFound(f"There is nothing at {shapes.quoted([path])}.")
        method = environ["REQUEST_METHOD"]
        route = routes.get("GET" if method == "HEAD" else method)
        if route is None or call.minor < route.since:
            served = {name for name, other in routes.items() if call.minor >= other.since}
            notes["headers"]["Allow"] = ", ".join(
                sorted(served | {"HEAD"} if "GET" in served else served)
            )
            if route:
                what = f"{route.method} {route.path}"
                raise route.too_old(versions.needs(what, route.since, call.minor))
            raise errors.MethodNotAllowed(f"This path does not take {shapes.quoted([method])}.")
        call.route = route
        notes["content_type"] = reply.JSON
        return _controller, []

    def get_args(self, state: Any, *unused: Any) -> tuple[list[Any], list[Any], dict[str, Any]]:
        return [state.request.pecan["call"]], [], {}

    def invoke_controller(self, controller: Any, args: Any, kwargs: Any, state: Any) -> None:
        # Pecan's own inspects the controller anew for each request, which would double the cost.
        state.response = _response(state.request.pecan, controller(*args))


def _response(notes: dict[str, Any], answer: Reply) -> webob.Response:
    data, own_id = answer.encoded(), notes["call"].request_id
    headers = [
        *_CONSTANT_HEADERS,
        ("Openstack-Request-Id", own_id),
        ("X-OpenStack-Request-Id", own_id),
        *notes["headers"].items(),
        *answer.headers.items(),
    ]
    if data:
        headers.append(("Content-Type", answer.content_type))
    return webob.Response(data, answer.status, headers)


def _base_url(environ: WSGIEnvironment) -> str:
    url = wsgiref.util.application_uri(environ).rstrip("/")
    if not _BASE_URL.fullmatch(url):
        raise errors.Invalid("The Host header, or a proxy's Forwarded header, is malformed.")
    return url


@functools.lru_cache(maxsize=64)
def _acceptable(header: str, offer: str) -> bool:
    return not header or bool(acceptparse.create_accept_header(header).acceptable_offers([offer]))


def _parameters(query: str) -> dict[str, str]:
    """A repeated parameter counts as one, with commas between its values."""
    try:
        text = query.encode("latin-1").decode()
        given = urllib.parse.parse_qs(text, keep_blank_values=True, errors="strict")
    except UnicodeError:
        raise errors.Invalid("The query string is not UTF-8.") from None
    parameters = {name: ",".join(dict.fromkeys(values)) for name, values in given.items()}
    body.check_text("".join(parameters.values()))
    return parameters
