"""A route, and what its handler declares about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ironic_vif.api.request import versions
from ironic_vif.api.schemas.types import Body, Field, Schema
from ironic_vif.model.errors import Error, NotFound


@dataclass(frozen=True)
class Declaration:
    doc: str
    # Policy rules, without "baremetal:". The first that allows the request counts.
    rules: tuple[str, ...]
    # The type of the body that goes with each status that is no error.
    answers: Mapping[int, object]
    query: Schema
    since: int = versions.ANY
    too_old: type[Error] = NotFound
    body: Field | type[Body] | None = None
    body_is_optional: bool = False
    headers: Mapping[str, Field] = field(default_factory=dict)
    location: Mapping[int, str] = field(default_factory=dict)
    raises: Sequence[type[Error]] = ()
    ignores_query: bool = False
    # Empty for JSON.
    media_types: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Route:
    method: str
    path: str
    since: int
    declaration: Declaration

    @property
    def rules(self) -> tuple[str, ...]:
        return self.declaration.rules
