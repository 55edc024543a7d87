"""Find a request's route in a table. 404, 405 and Allow follow from the table alone."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ironic_vif.api.web.reply import JSON
from ironic_vif.api.web.shapes import Kind, Shape
from ironic_vif.model import errors

Handler = Callable[[Any], Any]
H = TypeVar("H", bound=Handler)

# In place of a rule: the route needs no credentials.
PUBLIC = "public"
# In place of a version: the route is not Ironic's, and no microversion changes it.
ANY_VERSION = 0

_NO_QUERY = Shape("This route's query")


@dataclass(frozen=True)
class Route:
    """The handler takes a Call. It returns a Reply, JSON for 200, or None for 204."""

    method: str
    path: str
    handler: Handler
    since: int
    # A policy rule, without "baremetal:". Of several, the first that allows the request counts.
    rule: str | tuple[str, ...]
    # What an older microversion is told.
    too_old: type[errors.Error] = errors.NotFound
    # None if the handler chooses.
    produces: str | None = JSON

    @property
    def query(self) -> Shape:
        return getattr(self.handler, "query", _NO_QUERY)


def accepts(**parameters: Kind) -> Callable[[H], H]:
    """Declare a handler's query parameters. Any other parameter is refused."""

    def declare(handler: H) -> H:
        vars(handler)["query"] = Shape(_NO_QUERY.what, **parameters)
        return handler

    return declare


@dataclass
class _Branch:
    words: dict[str, "_Branch"] = field(default_factory=dict)
    variable: tuple[str, "_Branch"] | None = None
    routes: dict[str, Route] = field(default_factory=dict)


class Table:
    """A fixed word in a path wins over a {variable}."""

    def __init__(self, routes: Iterable[Route]) -> None:
        self._root = _Branch()
        for route in routes:
            branch = self._root
            for segment in filter(None, route.path.split("/")):
                if segment.startswith("{"):
                    branch.variable = branch.variable or (segment.strip("{}"), _Branch())
                    name, branch = branch.variable
                    if name != segment.strip("{}"):
                        raise ValueError(f"{route.path} must call {segment} {{{name}}}")
                else:
                    branch = branch.words.setdefault(segment, _Branch())
            if branch.routes.setdefault(route.method, route) is not route:
                raise ValueError(f"{route.method} {route.path} is listed twice")

    def match(self, segments: list[str]) -> tuple[dict[str, Route], dict[str, str]]:
        """The path's routes by method, and the values of its variables."""
        branch, values = self._root, {}
        for segment in segments:
            if segment in branch.words:
                branch = branch.words[segment]
            elif branch.variable and segment:
                name, branch = branch.variable
                values[name] = segment
            else:
                return {}, {}
        return branch.routes, values

    def has_top_level(self, segment: str) -> bool:
        return segment in self._root.words
