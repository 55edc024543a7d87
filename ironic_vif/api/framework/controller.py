"""A controller stands for one path. 404, 405 and Allow follow from the tree of them."""

import urllib.parse
from collections.abc import Mapping, Sequence

import pecan

from ironic_vif.api.framework import out_of_scope
from ironic_vif.api.request import context, versions
from ironic_vif.api.request.route import Route
from ironic_vif.api.schemas.types import quoted
from ironic_vif.model import errors

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


def escape(segment: str) -> str:
    """A form that is no attribute's name, so that a node may be called get or __class__."""
    return f"={urllib.parse.quote(segment)}"


class Controller:
    """Its handlers are named after HTTP methods: get, post, put, patch and delete."""

    def __init__(self, *, since: int = versions.ANY) -> None:
        self.since = since
        self.routes: dict[str, Route] = {}
        # The name of the path's next variable, and the controller behind it.
        self.variable: tuple[str, Controller] | None = None

    @pecan.expose()  # type: ignore[untyped-decorator]
    def _lookup(self, *remainder: str) -> tuple[object, Sequence[str]]:
        request = context.current()
        if not remainder and self.routes:
            request.route = self._route_for(request)
            return getattr(self, request.route.method.lower()), ()
        value = urllib.parse.unquote(remainder[0].removeprefix("=")) if remainder else ""
        if value and self.variable:
            name, child = self.variable
            request.path[name] = value
            return child, remainder[1:]
        out_of_scope.refuse(request.segments)
        raise errors.NotFound(f"There is nothing at {quoted([request.url_path])}.")

    def _route_for(self, request: context.RequestContext) -> Route:
        method = request.environ["REQUEST_METHOD"]
        route = self.routes.get("GET" if method == "HEAD" else method)
        is_served = request.minor >= self.since
        if route and is_served:
            return route
        allowed = {*self.routes, "HEAD"} if "GET" in self.routes else set(self.routes)
        request.response_headers["Allow"] = ", ".join(sorted(allowed)) if is_served else ""
        if route:
            what = f"{route.method} {route.path}"
            raise route.declaration.too_old(versions.needs(what, route.since, request.minor))
        raise errors.MethodNotAllowed(f"This path does not take {quoted([method])}.")


def mount(controllers: Mapping[str, Controller]) -> list[Route]:
    """Join the controllers of these paths into the tree that Pecan walks, and give their routes."""
    for path, controller in controllers.items():
        above, _, word = path.rpartition("/")
        if word.startswith("{"):
            controllers[above].variable = word.strip("{}"), controller
        elif word:
            pecan.route(controllers[above or "/"], word, controller)
        for method in _METHODS:
            if handler := getattr(controller, method.lower(), None):
                route = Route(method, path, controller.since, handler.declaration, handler.__doc__)
                controller.routes[method] = route
    return [route for each in controllers.values() for route in each.routes.values()]
