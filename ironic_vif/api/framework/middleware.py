"""Give Pecan a request that is safe to route.

Before any hook can refuse a request, Pecan parses its body and query string without limits,
judges its Accept header, and follows whichever Python attributes its path names. So it is shown
only the method and a harmless path. The hooks take the rest from the context, and check it.
"""

import contextlib
import io
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from ironic_vif.api.framework import controller
from ironic_vif.api.framework.renderer import JSON
from ironic_vif.api.request import context, versions
from ironic_vif.api.request.route import Route
from ironic_vif.model import errors


class ContextMiddleware:
    def __init__(
        self, app: WSGIApplication, routes: Iterable[Route], backend: context.Backend
    ) -> None:
        self._app = app
        self._backend = backend
        paths = [route.path.split("/")[1:] for route in routes]
        self._top_level = {path[0] for path in paths if path[0]}
        self._words = {word for path in paths for word in path if word and word[0] != "{"}

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        request = context.RequestContext(self._backend, environ)
        _split_path(request, self._top_level)
        steps = (
            each if each in self._words else controller.escape(each) for each in request.segments
        )
        shown = {
            **environ,
            context.KEY: request,
            "PATH_INFO": "".join(f"/{step}" for step in steps),
            "QUERY_STRING": "",
            "HTTP_ACCEPT": "*/*",
            "CONTENT_TYPE": JSON,
            "CONTENT_LENGTH": "0",
            "wsgi.input": io.BytesIO(),
        }
        return self._app(shown, start_response)


def _split_path(request: context.RequestContext, top_level: set[str]) -> None:
    path = request.url_path.strip("/")
    segments = request.segments = path.split("/") if path else []
    if segments and segments[0] not in top_level:
        # Bookmark links leave the version out.
        segments.insert(0, "v1")
    if segments[:1] == ["v1"] and segments[-1].endswith(".json"):
        # The version's hook refuses a version that is not served.
        with contextlib.suppress(errors.NotAcceptable):
            if versions.requested(request.environ) < versions.NO_JSON_SUFFIX:
                segments[-1], request.had_suffix = segments[-1].removesuffix(".json"), True
