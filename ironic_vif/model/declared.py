"""A node's network as one request declares it: what differs, and what that takes. All pure."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from ironic_vif.model.records import Attachment, Json, Node
from ironic_vif.model.states import SERVICE_TARGETS, Goal

_canonical = json.JSONEncoder(sort_keys=True).encode
# Said in place of anything about a VIF that the caller is not shown.
STILL_LEAVING = "An earlier VIF is still being detached, which goes on by itself."


class Difference(NamedTuple):
    """Between a node's VIFs and the wanted ones. One that must be rewired goes, and comes."""

    going: list[str]
    coming: list[Json]
    # These stay on the wire as they are.
    changing: list[Json]


class Kind(StrEnum):
    LEASE = "lease"
    PASS = "pass"
    DETACH = "detach"
    CHANGE = "change"
    ATTACH = "attach"
    MOVE = "move"
    MANAGED = "managed"


class Step(NamedTuple):
    action: str
    text: str
    interrupts: bool = False
    vif: str | None = None
    # Of the NIC that a new VIF gets.
    address: str | None = None


class Shown(NamedTuple):
    """A node as one project may read it."""

    node: Node
    attachments: list[Attachment]
    hidden: list[Attachment]


def staying(attachments: Iterable[Attachment]) -> list[Attachment]:
    """The tenant's VIFs that are not being detached."""
    return [each for each in attachments if not (each.temporary or each.leaving)]


def is_stray(attachment: Attachment) -> bool:
    """A Neutron port that a repair takes off the node. Its `lessee` is the port's project."""
    return not attachment.nic_uuid and attachment.purpose not in SERVICE_TARGETS


def is_shown(project: str | None, node: Node, attachment: Attachment) -> bool:
    """A lessee is shown only its own lease's VIFs, and no project another's stray port.

    `conditions.shown_to` says the same in SQL.
    """
    if project is None:
        return True
    if is_stray(attachment):
        return attachment.lessee == project
    serves_node = attachment.temporary and not attachment.leaving
    return project == node.owner or serves_node or attachment.lessee == (node.lessee or None)


def shown_to(project: str | None, node: Node, attachments: list[Attachment]) -> Shown:
    """The node's reason may be that of a VIF which is hidden."""
    shown = Shown(node, [], [])
    for each in attachments:
        (shown.attachments if is_shown(project, node, each) else shown.hidden).append(each)
    if node.network_reason and any(each.reason == node.network_reason for each in shown.hidden):
        return shown._replace(node=replace(node, network_reason=STILL_LEAVING))
    return shown


def is_live(attachment: Attachment) -> bool:
    """Whether it may carry traffic that is meant to go on."""
    return attachment.wired and attachment.goal == Goal.WIRED


def etag(node: Node, attachments: Iterable[Attachment]) -> str:
    """Of what a request can set, so it does not change while the work goes on."""
    vifs = {each.name: (each.nic_uuid, each.vif) for each in staying(attachments)}
    settings = node.uuid, node.lessee, node.network_target, node.dhcp_options, node.managed, vifs
    return f'"{hashlib.blake2b(_canonical(settings).encode(), digest_size=12).hexdigest()}"'
