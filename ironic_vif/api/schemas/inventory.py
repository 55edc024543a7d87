"""Many nodes with their NICs, as an import sends them."""

from ironic_vif.api.schemas import fields, network, nics, nodes
from ironic_vif.api.schemas.types import Field, Schema

_NODE_FIELDS = (
    "uuid name driver network_interface resource_class owner lessee conductor_group shard "
    "description driver_info properties extra"
)


def _own(writable: dict[str, Field]) -> dict[str, Field]:
    """A NIC's place in the request says which node and bond it belongs to."""
    linked = ("node_uuid", "portgroup_uuid")
    own = {key: field for key, field in writable.items() if key not in linked}
    return {"uuid": fields.UUID, "fingerprint": fields.TEXT, **own}


PORTGROUP = Schema("ImportedPortgroup", "A portgroup", **_own(nics.PORTGROUP_FIELDS))
PORT = Schema(
    "ImportedPort",
    "A port",
    ("address",),
    portgroup=fields.whole_number(0),
    **_own(nics.PORT_FIELDS),
)
NODE = Schema(
    "ImportedNode",
    "A node",
    **{name: nodes.NEW.fields[name] for name in _NODE_FIELDS.split()},
    rack=fields.TEXT,
    fingerprint=fields.TEXT,
    managed=fields.BOOLEAN,
    traits=nodes.TRAITS,
    mirror=Schema(None, "mirror", ("target", "vifs"), target=network.TARGET, vifs=network.RECORDS),
    ports=fields.unchecked_list(PORT),
    portgroups=fields.unchecked_list(PORTGROUP),
)
DEFAULTS = Schema(None, "defaults", driver=fields.TEXT, network_interface=fields.TEXT)
IMPORT = Schema(
    "Import", "The body", ("nodes",), nodes=fields.unchecked_list(NODE), defaults=DEFAULTS
)
