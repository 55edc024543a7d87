"""A route, and what its handler declares about it."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

from ironic_vif.api.schemas.types import Body, Field, Schema
from ironic_vif.model.errors import Error, NotFound


@dataclass
class Declaration:
    # The type of the usual answer's body.
    answer: object = None
    _: KW_ONLY
    # Policy rules, without "baremetal:". The first that allows the request counts.
    rule: str | tuple[str, ...]
    # Of the usual answer. Default: 200, or 204 without a body.
    status: int | None = None
    # The other statuses that are no errors, each with the type of its body.
    also: Mapping[int, object] = field(default_factory=dict)
    # For an answer that is no typed JSON.
    media_types: Sequence[str] = ()
    # For each status that has a Location header, what that leads to.
    location: Mapping[int, str] = field(default_factory=dict)
    # Errors whose status does not follow from the rest of the declaration.
    raises: Sequence[type[Error]] = ()
    # What a microversion is told that is older than the route.
    too_old: type[Error] = NotFound
    query: Mapping[str, Field] = field(default_factory=dict)
    # Any query is let through unread, where an unknown parameter would be refused.
    ignores_query: bool = False
    # The request headers that the handler reads.
    headers: Mapping[str, Field] = field(default_factory=dict)
    body: Field | type[Body] | None = None
    body_is_optional: bool = False

    def __post_init__(self) -> None:
        self.status = self.status or (204 if self.answer is None else 200)
        self.answers = {self.status: self.answer, **self.also}
        self.query_schema = Schema(None, "This route's query", **self.query)


@dataclass(frozen=True, eq=False)
class Route:
    method: str
    path: str
    since: int
    declaration: Declaration
    doc: str

    @property
    def rules(self) -> tuple[str, ...]:
        rule = self.declaration.rule
        return (rule,) if isinstance(rule, str) else rule
