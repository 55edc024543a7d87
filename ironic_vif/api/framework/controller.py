"""A controller stands for one path. 404, 405 and Allow follow from the tree of them."""

import urllib.parse
from collections.abc import Iterator, Sequence

import pecan

from ironic_vif.api.framework import out_of_scope
from ironic_vif.api.request import context, versions
from ironic_vif.api.request.route import Declaration, Route
from ironic_vif.api.schemas.types import quoted
from ironic_vif.model import errors

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


def escape(segment: str) -> str:
    """A form that is no attribute's name, so that a node may be called get or __class__."""
    return f"={urllib.parse.quote(segment)}"


class Controller:
    """Its handlers are named after HTTP methods: get, post, put, patch and delete.

    An attribute that holds a controller is the next word of a path, which Pecan follows by
    itself. `variable` names the path's next variable, and gives the controller behind it.
    """

    def __init__(
        self, *, variable: tuple[str, "Controller"] | None = None, since: int = versions.ANY
    ) -> None:
        """`since` is the microversion that brought this path, if its handlers are older."""
        self._variable = variable
        self._since = since
        self._routes: dict[str, Route] = {}

    def mount(self, path: str = "", since: int = versions.ANY) -> Iterator[Route]:
        """Tell this controller and those below it their paths, and give all of their routes."""
        since = max(since, self._since)
        for method in _METHODS:
            if handler := getattr(self, method.lower(), None):
                declared: Declaration = handler.declaration
                route = Route(method, path or "/", max(since, declared.since), declared)
                self._routes[method] = route
                yield route
        for word, child in vars(self).items():
            if isinstance(child, Controller):
                yield from child.mount(f"{path}/{word}", since)
        if self._variable:
            name, child = self._variable
            yield from child.mount(f"{path}/{{{name}}}", since)

    @pecan.expose()  # type: ignore[untyped-decorator]
    def _lookup(self, *remainder: str) -> tuple[object, Sequence[str]]:
        request = context.current()
        if not remainder and self._routes:
            request.route = self._route_for(request)
            return getattr(self, request.route.method.lower()), ()
        value = urllib.parse.unquote(remainder[0].removeprefix("=")) if remainder else ""
        if value and self._variable:
            name, child = self._variable
            request.path[name] = value
            return child, remainder[1:]
        out_of_scope.refuse(request.segments)
        raise errors.NotFound(f"There is nothing at {quoted([request.url_path])}.")

    def _route_for(self, request: context.RequestContext) -> Route:
        method = request.environ["REQUEST_METHOD"]
        route = self._routes.get("GET" if method == "HEAD" else method)
        if route and request.minor >= route.since:
            return route
        served = {name for name, other in self._routes.items() if request.minor >= other.since}
        allowed = served | {"HEAD"} if "GET" in served else served
        request.response_headers["Allow"] = ", ".join(sorted(allowed))
        if route:
            what = f"{route.method} {route.path}"
            raise route.declaration.too_old(versions.needs(what, route.since, request.minor))
        raise errors.MethodNotAllowed(f"This path does not take {quoted([method])}.")
