"""The VIF ids in the internal_info of Ironic's NICs, where Nova and Ironic's DHCP code look."""

from collections.abc import Iterable
from typing import Any

from ironic_vif.model.records import Json
from ironic_vif.model.states import SERVICE_TARGETS, Target

_KEYS = {purpose: f"{purpose}_vif_port_id" for purpose in (Target.TENANT, *SERVICE_TARGETS)}


def _nics(task: Any) -> list[Any]:
    return [*task.ports, *task.portgroups]


def tenant_vifs(task: Any) -> dict[str, Json]:
    """By id, each as the service takes it."""
    return {
        vif_id: {"id": vif_id, field: nic.uuid}
        for field, nics in (("port_uuid", task.ports), ("portgroup_uuid", task.portgroups))
        for nic in nics
        if (vif_id := nic.internal_info.get(_KEYS[Target.TENANT]))
    }


def has_service_ports(task: Any) -> bool:
    keys = [_KEYS[purpose] for purpose in SERVICE_TARGETS]
    return any(nic.internal_info.get(key) for nic in _nics(task) for key in keys)


def changes(task: Any, records: Iterable[Json]) -> list[tuple[Any, Json]]:
    """Each NIC that does not show just these records, with the internal_info that would."""
    ours = set(_KEYS.values())
    infos = {
        nic.uuid: {key: value for key, value in nic.internal_info.items() if key not in ours}
        for nic in _nics(task)
    }
    for record in records:
        nic_uuid = record["port_uuid"] or record["portgroup_uuid"]
        if record["id"] and nic_uuid in infos:
            infos[nic_uuid][_KEYS[record["purpose"]]] = record["id"]
    return [(nic, infos[nic.uuid]) for nic in _nics(task) if infos[nic.uuid] != nic.internal_info]


def write(task: Any, records: Iterable[Json]) -> None:
    for nic, info in changes(task, records):
        nic.internal_info = info
        nic.save()
