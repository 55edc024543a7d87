"""VIFs, and the network that a node is on."""

from typing import Any, Self

from wsme.rest.json import tojson
from wsme.types import wsattr

from ironic_vif.api.types import Base, PassThrough, array, document, enum, nullable
from ironic_vif.api.views.attributes import TIME, timestamp
from ironic_vif.db.snapshot import Snapshot
from ironic_vif.model.records import Attachment, Json
from ironic_vif.model.states import DETACHED, NetworkState, Target, VifState

_LINK_KEYS = ("switch_id", "switch_info", "port_id")
SWITCH_PORT = document("SwitchPort", _LINK_KEYS, **dict.fromkeys(_LINK_KEYS, str))


def switch_ports(links: list[Json] | None) -> list[Json] | None:
    """Of each local_link_connection, the keys that say where the cable goes."""
    return links and [{key: link[key] for key in _LINK_KEYS if key in link} for link in links]


class Vif(Base):
    """A VIF on a NIC. `vif` is the object that its attach sent.

    `links` are the switch ports that it is wired to or, while it leaves the wire, the ones to
    clear. `generation` rises with each bind or unbind that is asked for.
    """

    # Null while Neutron is making a service network's port.
    id = wsattr(str)
    node_uuid = wsattr(str, mandatory=True)
    port_uuid = wsattr(str)
    portgroup_uuid = wsattr(str)
    address = wsattr(str)
    purpose = wsattr(enum(*Target), mandatory=True)
    state = wsattr(enum(*VifState, DETACHED), mandatory=True)
    reason = wsattr(str)
    links = wsattr([SWITCH_PORT], mandatory=True)
    generation = wsattr(int, mandatory=True)
    vif = wsattr(PassThrough({"type": "object"}), mandatory=True)
    created_at = wsattr(TIME, mandatory=True)
    updated_at = wsattr(TIME)

    @classmethod
    def of(cls, record: Attachment) -> Self:
        return cls(
            id=record.vif_id,
            node_uuid=record.node_uuid,
            port_uuid=record.port_uuid,
            portgroup_uuid=record.portgroup_uuid,
            address=record.address,
            purpose=record.purpose,
            state=record.state,
            reason=record.reason,
            links=switch_ports(record.links),
            generation=record.generation,
            vif=record.vif,
            created_at=timestamp(record.created_at),
            updated_at=timestamp(record.updated_at),
        )


class VifPage(Base):
    """A page of the fleet's VIFs. A full one links to the next."""

    vifs = wsattr([Vif], mandatory=True)
    next = wsattr(str)


class _ListedVif(PassThrough):
    """What a network interface lists, which may have any keys beside its id, or a whole Vif."""

    def tobasetype(self, value: Any) -> Any:
        return tojson(Vif, value) if isinstance(value, Vif) else value


_BRIEF = {**document(None, id=str).json_schema, "additionalProperties": True}


class NodeVifs(Base):
    """The VIFs that are attached to a node."""

    vifs = wsattr([_ListedVif({"anyOf": [Vif, _BRIEF]})], mandatory=True)


_CANDIDATE = document(
    "Candidate",
    kind=enum("port", "portgroup"),
    uuid=str,
    name=nullable(str),
    address=nullable(str),
    chosen=bool,
    reason=nullable(str),
)
DRY_RUN = document("AttachDryRun", chosen=nullable(_CANDIDATE), nics=array(_CANDIDATE))


class Network(Base):
    """The network that a node should be on, and whether it is."""

    target = wsattr(enum(*Target), mandatory=True)
    state = wsattr(enum(*NetworkState), mandatory=True)
    reason = wsattr(str)
    managed = wsattr(bool, mandatory=True)
    vifs = wsattr([Vif], mandatory=True)
    service_ports = wsattr([Vif], mandatory=True)

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        node, records = snapshot.node, snapshot.attachments
        return cls(
            target=node.network_target,
            state=node.network_state,
            reason=node.network_reason,
            managed=node.managed,
            vifs=[Vif.of(each) for each in records if not each.temporary],
            service_ports=[Vif.of(each) for each in records if each.temporary and each.nic_uuid],
        )
