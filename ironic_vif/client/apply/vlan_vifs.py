"""Plan the VIFs of a node without Neutron, where a VIF is its own description."""

import functools
import itertools
from collections.abc import Collection

from ironic_vif.client.apply import steps
from ironic_vif.client.apply.declaration import SETTINGS
from ironic_vif.client.apply.steps import Changes, Run, Step
from ironic_vif.client.inventory.entries import Entry
from ironic_vif.client.selector import label
from ironic_vif.model.records import Json
from ironic_vif.model.states import VifState


def settings(vif: Json) -> Json:
    return {key: vif[key] for key in SETTINGS if vif.get(key)}


def free_id(node: Json, vlan: int, taken: Collection[str]) -> str:
    """Ids are unique in the fleet, so they begin with the node's name."""
    first = f"{label(node)[:200]}-vlan{vlan}"
    choices = itertools.chain([first], (f"{first}-{number}" for number in itertools.count(2)))
    return next(each for each in choices if each not in taken)


def changes(node: Json, present: list[Json], wanted: list[Entry]) -> Changes:
    unwanted, missing = list(present), []
    # Those with an id choose first, as any VIF will do for the others.
    for vif in sorted(wanted, key=lambda each: "id" not in each):
        if same := next((each for each in unwanted if _is(each, vif)), None):
            unwanted.remove(same)
        else:
            missing.append(vif)
    taken = {each["id"] for each in present if each not in unwanted}
    taken.update(each["id"] for each in wanted if "id" in each)
    additions = []
    # A tagged VIF follows the untagged one to its NIC.
    for vif in sorted(missing, key=lambda each: (each.get("tagged", False), wanted.index(each))):
        body = {"id": vif.get("id") or free_id(node, vif["vlan"], taken), **settings(vif)}
        taken.add(body["id"])
        text = f"attach {body['id']}{', tagged' if vif.get('tagged') else ''}"
        additions.append(Step(text, functools.partial(Run.attach, vif=body)))
    unwanted.sort(key=lambda each: not each["tagged"])
    return Changes(list(map(steps.detach, unwanted)), additions)


def _is(present: Json, wanted: Entry) -> bool:
    return (
        present["state"] != VifState.DETACHING
        and wanted.get("id", present["id"]) == present["id"]
        and settings(present["vif"]) == settings(wanted)
    )
