"""Ironic's microversions: which minor version brought each field, filter and verb.

The version of each route is in api/routes.py.
"""

import re
from collections.abc import Iterable, Mapping
from wsgiref.types import WSGIEnvironment

from ironic_vif.model import errors

MINIMUM, MAXIMUM = 1, 115
# In place of a route's version: the route is not Ironic's, and no microversion changes it.
ANY = 0
HEADER = "X-OpenStack-Ironic-API-Version"

AVAILABLE_STATE = 2
NODE_NAMES = 5
FREE_NODE_NAMES = 10
ENROLL_STATE = 11
UNSET_CHASSIS = 25
DETAIL_PARAMETER = 43
ONE_NIC_SELECTOR = 67
NO_JSON_SUFFIX = 91
PORTGROUP_OWNS_PHYSNET = 102
# Versions at which a port's link data may name an OVN VTEP switch.
VTEP_LINKS = range(90, 105)


def _since(names_by_version: Mapping[int, str]) -> dict[str, int]:
    return {name: minor for minor, names in names_by_version.items() for name in names.split()}


FIELDS = {
    "nodes": _since(
        {
            3: "driver_internal_info",
            5: "name",
            6: "inspection_started_at inspection_finished_at",
            7: "clean_step",
            12: "raid_config target_raid_config",
            14: "states",
            20: "network_interface",
            21: "resource_class",
            24: "portgroups",
            31: "boot_interface console_interface deploy_interface inspect_interface "
            "management_interface power_interface raid_interface vendor_interface",
            32: "volume",
            33: "storage_interface",
            37: "traits",
            38: "rescue_interface",
            40: "bios_interface",
            42: "fault",
            44: "deploy_step",
            46: "conductor_group",
            47: "automated_clean",
            48: "protected protected_reason",
            49: "conductor",
            50: "owner",
            51: "description",
            52: "allocation_uuid",
            61: "retired retired_reason",
            65: "lessee",
            66: "network_data",
            75: "boot_mode secure_boot",
            82: "shard",
            83: "parent_node",
            86: "firmware_interface",
            87: "service_step",
            95: "disable_power_off",
            104: "instance_name",
            109: "health",
        }
    ),
    "ports": _since(
        {
            18: "internal_info",
            19: "local_link_connection pxe_enabled",
            24: "portgroup_uuid",
            34: "physical_network",
            53: "is_smartnic",
            88: "name",
            94: "node_ident",
            97: "description",
            100: "vendor",
            101: "category",
            111: "available_for_dynamic_portgroup",
        }
    ),
    "portgroups": _since(
        {
            26: "mode properties",
            102: "physical_network",
            103: "category",
            111: "dynamic_portgroup",
        }
    ),
    "chassis": {},
    "history": _since({113: "project", 115: "state target_provision_state duration_seconds"}),
}
LINK_KEYS = _since({64: "network_type"})

PARAMETERS = {
    "nodes": _since(
        {
            8: "fields",
            9: "provision_state",
            16: "driver",
            21: "resource_class",
            42: "fault",
            45: "reset_interfaces",
            46: "conductor_group",
            49: "conductor",
            50: "owner",
            65: "lessee",
            82: "shard sharded",
            83: "include_children parent_node",
            104: "instance_name",
        }
    ),
    "ports": _since({8: "fields", 24: "portgroup", 82: "shard"}),
    "portgroups": _since({106: "shard"}),
    "chassis": _since({8: "fields"}),
}

VERBS = _since({4: "manage provide", 17: "adopt", 73: "deploy undeploy"})


def require(minor: int, field_versions: Mapping[str, int], names: Iterable[str]) -> None:
    for name in names:
        if minor < field_versions.get(name, MINIMUM):
            raise errors.NotAcceptable(needs(name, field_versions[name], minor))


def needs(what: str, since: int, minor: int) -> str:
    return f"{what} needs API version 1.{since}, and the request has 1.{minor}. Set {HEADER}."


def requested(environ: WSGIEnvironment) -> int:
    """The minor version that a request asks for."""
    asked = environ.get("HTTP_X_OPENSTACK_IRONIC_API_VERSION", "").strip()
    for entry in environ.get("HTTP_OPENSTACK_API_VERSION", "").split(","):
        service, _, version = entry.strip().partition(" ")
        if service.lower() == "baremetal":
            asked = version.strip()
    if not asked:
        return MINIMUM
    if asked.lower() == "latest":
        return MAXIMUM
    match = re.fullmatch(r"1\.([0-9]{1,4})", asked)
    if not match or not MINIMUM <= int(match[1]) <= MAXIMUM:
        raise errors.NotAcceptable(
            f"API version {asked[:40]!r} is not served. Use 1.{MINIMUM} to 1.{MAXIMUM}, or latest."
        )
    return int(match[1])
