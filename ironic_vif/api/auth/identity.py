"""A caller whose credentials were accepted."""

from collections.abc import Callable
from wsgiref.types import WSGIEnvironment

from ironic_vif.model.records import HistoryEntry, Node


class Identity:
    """This base may do everything: only Keystone has roles and projects for a policy to use."""

    restricted = False
    # The project of the caller's token.
    scope: str | None = None
    token: str | None = None

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def project(self) -> str | None:
        """The one project whose resources the caller may see; None for the whole fleet."""
        return None

    def allows(self, rule: str, node: Node | HistoryEntry | None) -> bool:
        return True


# Takes a request and the headers of its answer, to which it may add a challenge.
Authenticator = Callable[[WSGIEnvironment, dict[str, str]], Identity]
