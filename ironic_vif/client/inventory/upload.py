"""Send an inventory to the service: check all of it, and only then change anything."""

from collections import Counter
from collections.abc import Iterator

from tqdm import tqdm

from ironic_vif.client import text
from ironic_vif.client.api import Api
from ironic_vif.client.inventory import entries
from ironic_vif.client.inventory.entries import Entry, Inventory
from ironic_vif.model.records import Json

# Small enough that one transaction holds up no attach for long.
RECORDS_PER_REQUEST = 1000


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


def _as_sent(node: Entry) -> Json:
    groups = [
        {
            **{key: value for key, value in group.items() if key != "local_name"},
            **({"name": name} if (name := entries.stored_name(node, group)) else {}),
        }
        for group in node["portgroups"]
    ]
    return {**node, "portgroups": groups}


def _note(inventory: Inventory, batch: list[Entry], problem: Json) -> None:
    place, message = problem["place"], problem["message"]
    node = batch[place[0]]
    entry = node[place[1]][place[2]] if len(place) > 1 else node
    # A message about a field has its name as the first or second word.
    field = next((word for word in message.split()[:2] if word in entry), "")
    if field and str(entry[field])[:40] not in message:
        message += f" It is {entry[field]!r:.100}."
    inventory.problem(entry.line_of(field), f"Node {entries.label(node)}: {message}")


def _pass(api: Api, inventory: Inventory, defaults: Json, *, dry_run: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    verb = "Checking" if dry_run else "Importing"
    with tqdm(desc=verb, total=len(inventory.nodes), unit=" nodes", disable=None) as progress:
        for batch in _batches(inventory.nodes):
            body = {"nodes": list(map(_as_sent, batch)), "defaults": defaults}
            result = api.send("POST", "inventory", body, dry_run=dry_run)
            counts.update(result["counts"])
            for problem in result["problems"]:
                _note(inventory, batch, problem)
            progress.update(len(batch))
    return counts


def send(api: Api, inventory: Inventory, defaults: Json, *, dry_run: bool) -> Counter[str]:
    """What changed, or would. The service's objections are added to the inventory's problems."""
    counts = _pass(api, inventory, defaults, dry_run=True)
    if dry_run or inventory.problems or not +counts:
        return counts
    return _pass(api, inventory, defaults, dry_run=False)


def describe(nodes: int, counts: Counter[str]) -> str:
    sentences = [f"Read {text.count(nodes, 'node')}."]
    for verb in ("created", "updated", "removed"):
        numbers = [
            text.count(number, noun)
            for noun in ("node", "portgroup", "port", "VIF")
            if (number := counts[f"{noun.lower()}s_{verb}"])
        ]
        if numbers:
            sentences.append(f"{verb.capitalize()}: {', '.join(numbers)}.")
    if len(sentences) == 1:
        sentences.append("Nothing to change.")
    if skipped := counts["nodes_skipped"]:
        sentences.append(f"Left alone, as they are managed here: {text.count(skipped, 'node')}.")
    return " ".join(sentences)
