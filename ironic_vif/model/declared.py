"""A node's network as one request declares it: what differs, and what that takes. All pure."""

import hashlib
import json
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from ironic_vif.model.records import Attachment, Json, Node
from ironic_vif.model.states import Goal

_canonical = json.JSONEncoder(sort_keys=True).encode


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


def staying(attachments: Iterable[Attachment]) -> list[Attachment]:
    """The tenant's VIFs that are not being detached."""
    return [each for each in attachments if not (each.temporary or each.leaving)]


def shown_to(project: str | None, node: Node, attachments: list[Attachment]) -> list[Attachment]:
    """A lessee is not shown the last one's VIFs while they leave."""
    if project in (None, node.owner):
        return attachments
    return [each for each in attachments if not each.leaving or each.lessee in (None, project)]


def is_live(attachment: Attachment) -> bool:
    """Whether it may carry traffic that is meant to go on."""
    return attachment.wired and attachment.goal == Goal.WIRED


def etag(node: Node, attachments: Iterable[Attachment]) -> str:
    """Of what a request can set, so it does not change while the work goes on."""
    vifs = {each.name: (each.nic_uuid, each.vif) for each in staying(attachments)}
    settings = node.uuid, node.lessee, node.network_target, node.dhcp_options, node.managed, vifs
    return f'"{hashlib.blake2b(_canonical(settings).encode(), digest_size=12).hexdigest()}"'
