"""Send an inventory to the service: check all of it, and only then change anything."""

from collections import Counter
from collections.abc import Iterator

from ironic_vif.client import lease, parallel, text
from ironic_vif.client.api import Api
from ironic_vif.client.failure import Failure
from ironic_vif.client.inventory import changes, rewiring
from ironic_vif.client.inventory.entries import Entry, Inventory
from ironic_vif.client.inventory.rewiring import LiveNode
from ironic_vif.client.selector import Selector, label
from ironic_vif.client.waiting import DEFAULT_SECONDS, Waiter
from ironic_vif.model.records import Json

# Small enough that one transaction holds up no attach for long.
RECORDS_PER_REQUEST = 1000
REWIRED_AT_ONCE = 4


def _batches(nodes: list[Entry]) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    size = 0
    for node in nodes:
        batch.append(node)
        # A node counts double, which keeps a request within the service's 500 nodes.
        size += 2 + len(node["ports"]) + len(node["portgroups"])
        if size >= RECORDS_PER_REQUEST:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Upload:
    """The service's objections are added to the inventory's problems."""

    def __init__(
        self, api: Api, inventory: Inventory, defaults: Json, *, interrupt: bool = True
    ) -> None:
        self._api, self._inventory = api, inventory
        self._defaults, self._interrupt = defaults, interrupt
        self.live: list[LiveNode] = []
        # A line for each value that would change, and the nodes whose lease an old file may undo.
        self.changes: list[str] = []
        self.taken: list[str] = []
        # What is stored so far, of how many nodes, and how many a request in flight holds.
        self.stored: Counter[str] = Counter()
        self.nodes_stored = self.in_flight = 0

    def check(self) -> Counter[str]:
        """What would change. It also finds the live nodes."""
        counts: Counter[str] = Counter()
        with parallel.progress("Checking", len(self._inventory.nodes)) as bar:
            for batch in _batches(self._inventory.nodes):
                result = self._post(batch, dry_run=True, interrupt=self._interrupt)
                if self._replace_drivers(batch, result["problems"]):
                    result = self._post(batch, dry_run=True, interrupt=self._interrupt)
                counts.update(result["counts"])
                for problem in result["problems"]:
                    self._add_problem(batch, problem)
                for change in result["changes"]:
                    self.changes += changes.made(change)
                    if changes.may_undo_a_lease(batch[change["place"]], change):
                        self.taken.append(change["node"])
                self._warn_of_new_lessees(batch, result["changes"])
                self.live += (
                    LiveNode(batch[each["place"]], each["uuid"], label(each), each["links"])
                    for each in result["interrupted"]
                )
                bar.update(len(batch))
        return counts

    def _warn_of_new_lessees(self, batch: list[Entry], changes: list[Json]) -> None:
        """Of nodes in maintenance or retired. Not of copies, whose lessee is Ironic's to choose."""
        leased = {
            each["node"]: batch[each["place"]]
            for each in changes
            if each["field"] == "lessee" and each["new"] and "mirror" not in batch[each["place"]]
        }
        names = {entry.get("uuid") or name: entry for name, entry in leased.items()}
        for node in Selector(list(names)).rows(self._api, detail=True) if names else ():
            entry = names.get(node["uuid"]) or names.get(node["name"])
            if entry and (state := lease.out_of_service(node)):
                message = f"Node {label(node)} is {state}, and gets a new lessee all the same."
                self._inventory.warnings.append((entry.line_of("lessee"), message))

    def store(
        self, at_once: int = REWIRED_AT_ONCE, seconds: float = DEFAULT_SECONDS
    ) -> Counter[str]:
        """Live nodes come last, each group when the one before it is on the wire again."""
        live = {id(each.entry) for each in self.live}
        with parallel.progress("Importing", len(self._inventory.nodes)) as bar:

            def send(nodes: list[Entry], *, interrupt: bool) -> None:
                for batch in _batches(nodes):
                    self.in_flight = len(batch)
                    result = self._post(batch, dry_run=False, interrupt=interrupt)
                    self.stored.update(result["counts"])
                    self.nodes_stored, self.in_flight = self.nodes_stored + len(batch), 0
                    bar.update(len(batch))

            # Nobody has agreed to interrupt one that went live after the check.
            send([node for node in self._inventory.nodes if id(node) not in live], interrupt=False)
            left = len(self.live)
            for group in rewiring.groups(self.live, at_once):
                send([each.entry for each in group], interrupt=True)
                if left := left - len(group):
                    self._wait(group, seconds, left)
        return self.stored

    def progress(self, removed: Counter[str]) -> str:
        """What an import that was cut short has done."""
        nodes = text.count(len(self._inventory.nodes), "node")
        sentences = [f"Imported {self.nodes_stored:,} of {nodes}.", *changed(removed + self.stored)]
        if self.in_flight:
            sentences.append(f"Sent with no answer, so perhaps stored: {self.in_flight:,} more.")
        return " ".join([*sentences, "Run it again to go on."])

    def _wait(self, group: list[LiveNode], seconds: float, left: int) -> None:
        waiter = Waiter(self._api, seconds)
        try:
            parallel.each("Rewiring", lambda node: waiter.network(node.label), group)
        except Failure as failure:
            rest = f"The import stopped before {text.count(left, 'live node')}"
            raise Failure(f"{failure} {rest}.", failure.status) from None

    def _post(self, batch: list[Entry], *, dry_run: bool, interrupt: bool) -> Json:
        body = {"nodes": batch, "defaults": self._defaults}
        result = self._api.send("POST", "inventory", body, dry_run=dry_run, interrupt=interrupt)
        for change in result["kept"]:
            line = batch[change["place"]].line
            self._inventory.warnings += ((line, each) for each in changes.kept(change))
        return result

    def _replace_drivers(self, batch: list[Entry], problems: list[Json]) -> bool:
        """A driver is only a label here, so one that is long gone is no reason to refuse a node."""
        pairs = [(batch[p["place"][0]], p["message"]) for p in problems if len(p["place"]) == 1]
        unknown = [node for node, message in pairs if _field(node, message) == "driver"]
        instead = self._defaults.get("driver") or "the default"
        for node in unknown:
            line, driver = node.line_of("driver"), node.pop("driver")
            message = (
                f"The driver {driver!r:.80} is not enabled. A new node gets {instead} instead."
            )
            self._inventory.warnings.append((line, message))
        return bool(unknown)

    def _add_problem(self, batch: list[Entry], problem: Json) -> None:
        place, message = problem["place"], problem["message"]
        node = batch[place[0]]
        entry = node[place[1]][place[2]] if len(place) > 1 else node
        if not self._inventory.repeated.isdisjoint({id(node), id(entry)}):
            return
        message = lease.with_advice(message, "Run `ironic-vif reclaim` for it first.")
        field = _field(entry, message)
        if field and str(entry[field])[:40] not in message:
            message += f" It is {entry[field]!r:.100}."
        self._inventory.problem(entry.line_of(field), text.of_node(label(node), message))


def _field(entry: Entry, message: str) -> str:
    """A message about a field has its name as the first or second word."""
    return next((word for word in message.split()[:2] if word in entry), "")


def changed(counts: Counter[str]) -> list[str]:
    sentences = []
    for verb in ("created", "updated", "removed"):
        numbers = [
            text.count(number, noun)
            for noun in ("network", "node", "portgroup", "port", "VIF")
            if (number := counts[f"{noun.lower()}s_{verb}"])
        ]
        if numbers:
            sentences.append(f"{verb.capitalize()}: {', '.join(numbers)}.")
    return sentences


def describe(nodes: int, counts: Counter[str]) -> str:
    sentences = [
        f"Read {text.count(nodes, 'node')}.",
        *(changed(counts) or ["Nothing to change."]),
    ]
    if skipped := counts["nodes_skipped"]:
        sentences.append(f"Left alone, as they are managed here: {text.count(skipped, 'node')}.")
    return " ".join(sentences)
