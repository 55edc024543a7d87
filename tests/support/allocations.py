"""Judge a store's VLANs and addresses: none is shared, lost or leaked."""

import collections

import sqlalchemy as sa

from ironic_vif.db import schema

_NETWORKS = sa.select(*schema.networks.c["uuid", "vlan", "cidr", "shared_with"])
_TAKEN_VLANS = sa.select(schema.vlans.c.vlan).where(schema.vlans.c.freed_at.is_(None))
_ADDRESSES = sa.select(schema.network_addresses)
_SHARES = sa.select(schema.network_shares)
_MEMBERS = sa.select(
    *schema.attachments.c["uuid", "node_uuid", "vif", "vlan", "holds_nic"],
    *schema.attachments.c["network_uuid", "network_addresses"],
).where(schema.attachments.c.network_uuid.is_not(None))


def flaws(connection):
    networks = {each.uuid: each for each in connection.execute(_NETWORKS)}
    vlans, taken = (each.vlan for each in networks.values()), connection.scalars(_TAKEN_VLANS)
    found = _differences("VLAN", vlans, taken)
    shares = ((uuid, project) for uuid, each in networks.items() for project in each.shared_with)
    found += _differences("share", shares, map(tuple, connection.execute(_SHARES)))
    held, members = [], connection.execute(_MEMBERS).all()
    # A VIF that is being replaced may list an address that another of its node now holds.
    holders = {
        (vif.node_uuid, vif.network_uuid, address): vif.uuid
        for vif in sorted(members, key=lambda each: bool(each.holds_nic))
        for address in vif.network_addresses or ()
    }
    for vif in members:
        network, addresses = networks.get(vif.network_uuid), vif.network_addresses
        held += [
            (vif.network_uuid, address, vif.uuid)
            for address in addresses or ()
            if vif.holds_nic or holders[vif.node_uuid, vif.network_uuid, address] == vif.uuid
        ]
        if network is None or network.vlan != vif.vlan:
            found.append(f"{vif.vif} is on VLAN {vif.vlan}, but its network is {network}")
        elif network.cidr and vif.holds_nic and _takes_any_address(vif.vif) and not addresses:
            found.append(f"{vif.vif} has lost its address")
    # An address is the key of its row, so two VIFs that share one cannot both match.
    rows = connection.execute(_ADDRESSES).all()
    given = (row[:3] for row in rows if row.freed_at is None or row.network_uuid not in networks)
    return found + _differences("address", held, given)


def flaws_of(service):
    engine = sa.create_engine(service.config["database"]["connection"], poolclass=sa.NullPool)
    with engine.connect() as connection:
        return flaws(connection)


def _takes_any_address(vif):
    return vif.get("network") is not None and vif.get("addresses") is None


def _differences(what, in_use, recorded):
    in_use, recorded = collections.Counter(in_use), collections.Counter(recorded)
    return [
        *(f"the {what} {each} is shared or lost" for each in in_use - recorded),
        *(f"the {what} {each} has leaked" for each in recorded - in_use),
    ]
