"""A caller who has proved who they are."""

from collections.abc import Callable
from wsgiref.types import WSGIEnvironment

from ironic_vif.model.records import Json
from ironic_vif.policy.access import Access


class Identity(Access):
    def __init__(
        self, name: str, credentials: Json | None = None, token: str | None = None
    ) -> None:
        super().__init__(credentials)
        self.name = name
        self.token = token


# Takes a request and the headers of its answer, to which it may add a challenge.
Authenticator = Callable[[WSGIEnvironment, dict[str, str]], Identity]
