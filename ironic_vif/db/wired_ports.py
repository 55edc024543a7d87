"""Which nodes have a VIF that may be on a switch port, whatever their NICs say now."""

from collections.abc import Collection

import sqlalchemy as sa

from ironic_vif.db import schema
from ironic_vif.db.engine import Database
from ironic_vif.model.states import VifState

_index, _vifs = schema.wired_ports, schema.attachments
_ON = (
    sa.select(_vifs.c.node_uuid)
    .join_from(_index, _vifs, _vifs.c.uuid == _index.c.attachment_uuid)
    .where(_index.c.switch_port.in_(sa.bindparam("ports", expanding=True)))
    .where(_vifs.c.node_uuid != sa.bindparam("node"))
    .distinct()
)
_DISTURBED = _ON.where(_vifs.c.state.not_in([VifState.ACTIVE.value, VifState.BINDING.value]))


def nodes_on(db: Database, ports: Collection[str], but: str, *, disturbed: bool) -> list[str]:
    """With `disturbed`, only those whose VIF is leaving the wire or in error."""
    values = {"ports": list(ports), "node": but}
    return (
        [uuid for (uuid,) in db.lookup(_DISTURBED if disturbed else _ON, values)] if ports else []
    )
