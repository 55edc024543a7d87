"""Select nodes by names, globs, a rack, a switch, a lessee or the lack of one."""

from collections.abc import Sequence
from typing import NamedTuple

from ironic_vif.client import parallel
from ironic_vif.client.api import Api
from ironic_vif.client.failure import NoNodes
from ironic_vif.model import addresses, search
from ironic_vif.model.records import Json

FILTERS = ("rack", "switch", "lessee")
# With UUIDs, this many fit the request line that proxies allow.
NAMES_PER_REQUEST = 80


class Selector(NamedTuple):
    """A node must have one of the names, if there are any, and pass each filter."""

    names: Sequence[str] = ()
    rack: str | None = None
    switch: str | None = None
    lessee: str | None = None
    unleased: bool = False

    @property
    def filters(self) -> dict[str, str]:
        given = {key: value for key in FILTERS if (value := getattr(self, key)) is not None}
        return given | ({"leased": "false"} if self.unleased else {})

    @property
    def is_empty(self) -> bool:
        return not (self.names or self.filters)

    @property
    def single(self) -> str | None:
        """The node, if just one is named."""
        plain = len(self.names) == 1 and not (self.filters or search.is_glob(self.names[0]))
        return self.names[0] if plain else None

    def queries(self) -> list[Json]:
        pieces = parallel.pieces(self.names, NAMES_PER_REQUEST)
        return [{**self.filters, "names": ",".join(each)} for each in pieces] or [self.filters]

    def rows(self, api: Api, *, detail: bool = False, state: str | None = None) -> list[Json]:
        """Each node's row of the fleet."""
        queries = ({**query, "detail": detail or None, "state": state} for query in self.queries())
        found = (row for query in queries for row in api.each("fleet", "nodes", **query))
        return list({row["uuid"]: row for row in found}.values())

    def unknown(self, api: Api, rows: Sequence[Json]) -> list[str]:
        """The names and globs that no node has, whatever the filters say."""
        rows = Selector(self.names).rows(api) if self.filters and self.names else rows
        known = {row[key] for row in rows for key in ("name", "uuid")}

        def is_known(name: str) -> bool:
            if not search.is_glob(name):
                return addresses.canonical_id(name) in known
            glob = search.Names([name])
            return any(glob.include(row["uuid"], row["name"]) for row in rows)

        return [name for name in self.names if not is_known(name)]

    def nodes(self, api: Api, *, detail: bool = False) -> list[Json]:
        """As `rows`, but an unknown name or an empty selection is an error."""
        rows = self.rows(api, detail=detail)
        if unknown := self.unknown(api, rows):
            raise NoNodes(f"No node is named {' or '.join(map(repr, unknown))}.")
        if not rows:
            raise NoNodes(f"No node has {self}.")
        return rows

    def __str__(self) -> str:
        given = {"name": " or ".join(self.names), **{key: getattr(self, key) for key in FILTERS}}
        parts = [f"the {key} {value!r}" for key, value in given.items() if value]
        return " and ".join(parts + ["an empty lessee"] * self.unleased)


def label(node: Json) -> str:
    return str(node.get("name") or node.get("uuid") or "without a name")


def with_node(item: Json) -> Json:
    """A VIF, a finding or an entry of the history, with its node's label for a table."""
    return {**item, "node": item["node_name"] or item["node_uuid"]}
