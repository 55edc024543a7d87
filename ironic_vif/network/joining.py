"""Put a VIF on a network: find that, check who may use it, and give the VIF its addresses.

Each network that is read goes into the snapshot, which is then stored only if it is unchanged.
"""

import itertools
from collections.abc import Collection
from dataclasses import replace

from oslo_utils import uuidutils

from ironic_vif.db import networks as store
from ironic_vif.model import errors, ips, networks, vif_keys, vlans
from ironic_vif.model.records import Attachment, Json, Network
from ironic_vif.network.task import Task

_CANDIDATES_AT_ONCE = 64


def network_of(task: Task, vif: Json) -> Network | None:
    """The one that the VIF names, or else the one that has its VLAN."""
    ident = vif.get("network")
    if ident is None:
        found = task.fleet.network("vlan", vif["vlan"]) if vlans.is_vlan(vif.get("vlan")) else None
    elif not isinstance(ident, str) or not (found := _usable(task, ident)):
        raise errors.NetworkUnknown(f"Network {str(ident)[:255]} could not be found.")
    elif vif.get("vlan") not in (None, found.vlan):
        raise errors.Invalid(f"The VIF's vlan is not that of {found.name}. Give only one of them.")
    return found and _remembered(task, found)


def _remembered(task: Task, network: Network) -> Network:
    return task.snapshot.networks.setdefault(network.uuid, replace(network))


def _usable(task: Task, ident: str) -> Network | None:
    """An operator chooses as the node's user would, and also among the operators' networks."""
    project, user = task.caller.project, task.caller.project or task.user
    if not uuidutils.is_uuid_like(ident):
        return networks.choose(task.fleet.networks_named(ident, user, not project), user)
    found = task.fleet.network("uuid", ident.lower())
    if found and user and not networks.may_use(found, user):
        if project:
            return None
        if found.project:
            _refuse_stranger(found, user)
    return found


def _refuse_stranger(network: Network, user: str) -> None:
    if not networks.may_use(network, user):
        raise errors.Conflict(
            f"Project {user} may not use the network {network.name}, so its node cannot be on "
            "that. Share the network with it first."
        )


def resolved(task: Task, vif: Json) -> Json:
    """The VIF with what its network gives it, but for addresses that are yet to be chosen."""
    network = network_of(task, vif)
    if network is None or vif.get("network") is None:
        return vif
    whole = {**vif, **networks.settings_for(network, vif, networks.asked_for(network, vif) or ())}
    vif_keys.check_all(whole)
    return whole


def join(task: Task, attachment: Attachment) -> None:
    """For a VIF that is new, or whose keys have changed. It keeps an address that it was given."""
    network, vif = network_of(task, attachment.vif), attachment.vif
    if network is None:
        return
    if attachment.network_uuid is None:
        attachment.pinned = not (network.project or task.caller.project)
    if vif.get("network") is None:
        adopt(task, attachment, network)
        return
    asked = networks.asked_for(network, vif)
    if asked is None:
        had = {ips.address(each).version: each for each in attachment.network_addresses or ()}
        asked = [
            had.get(p.version) or _next_free(task, network, p) for p in networks.prefixes(network)
        ]
    else:
        _check_asked(task, attachment, network, asked)
    attachment.network_addresses = asked
    attachment.from_network = networks.settings_for(network, vif, asked)
    follow(attachment, network)


def adopt(
    task: Task, attachment: Attachment, network: Network, taken: Collection[str] = ()
) -> None:
    """For a VIF that names the network's VLAN. No other is given the addresses that it has."""
    own = [each for each in networks.held_by(network, attachment.vif) if each not in taken]
    others = _held_by_others(task, attachment, network, own)
    attachment.network_addresses = [each for each in own if each not in others]
    attachment.from_network = None
    follow(attachment, network)


def follow(attachment: Attachment, network: Network) -> None:
    """Take the network's present settings."""
    attachment.network_uuid, attachment.network_name = network.uuid, network.name
    if attachment.from_network:
        addresses = attachment.network_addresses or ()
        attachment.from_network = networks.settings_for(network, attachment.vif, addresses)


def _held_by_others(
    task: Task, attachment: Attachment, network: Network, addresses: Collection[str]
) -> set[str]:
    """A VIF that is leaving this node hands its addresses on at once, as it goes off first."""
    own = {each.uuid for each in task.attachments}
    stored = store.holders(task.db, network, addresses) if addresses else {}
    held = {address for address, holder in stored.items() if holder and holder not in own}
    for other in task.attachments:
        if other is not attachment and other.network_uuid == network.uuid:
            theirs = other.network_addresses or []
            if other.holds_nic:
                held.update(each for each in theirs if each in addresses)
            else:
                other.network_addresses = [each for each in theirs if each not in addresses]
    return held


def _check_asked(task: Task, attachment: Attachment, network: Network, asked: list[str]) -> None:
    new = [each for each in asked if each not in (attachment.network_addresses or ())]
    for address in new if task.caller.project not in (None, network.project) else ():
        if networks.is_reserved(network, ips.address(address)):
            raise errors.Invalid(f"The address {address} is reserved on {network.name}.")
    if held := _held_by_others(task, attachment, network, new):
        raise errors.AddressInUse(f"The address {min(held)} is in use on {network.name}.")


def _next_free(task: Task, network: Network, prefix: ips.Prefix) -> str:
    """One that was never given out, or else the one that has been free for longest."""
    on_it = (each for each in task.attachments if each.network_uuid == network.uuid)
    own = {address for each in on_it for address in each.network_addresses or ()}
    unused = networks.unreserved(network, prefix, network.next_addresses.get(str(prefix)))
    while batch := list(itertools.islice(unused, _CANDIDATES_AT_ONCE)):
        given = store.holders(task.db, network, batch).keys() | own
        address = next((each for each in batch if each not in given), None)
        network.next_addresses = {**network.next_addresses, str(prefix): address or batch[-1]}
        if address:
            return address
    for address in store.freed_addresses(task.db, network):
        found = ips.address(address)
        if found in prefix and address not in own and not networks.is_reserved(network, found):
            return address
    raise errors.NoFreeAddress(f"No address of {prefix} is left on {network.name}.")


def require_usable(task: Task) -> None:
    """For a node that has a new lessee or owner, who must be one that may use its networks."""
    for each in task.attachments:
        if each.from_network and not (each.leaving or each.pinned) and task.user:
            network = task.fleet.network("uuid", each.network_uuid or "")
            if network:
                _refuse_stranger(_remembered(task, network), task.user)
