"""Lists of networks."""

import sqlalchemy as sa

from ironic_vif.db import networks, schema
from ironic_vif.db.engine import Database
from ironic_vif.db.queries import conditions, paging
from ironic_vif.model.records import Network

_table = schema.networks


def page(
    db: Database, project: str | None, equal: conditions.Equal, wanted: paging.Page
) -> list[Network]:
    """A `project` confines it to the networks that it owns or has been given."""
    usable = [sa.or_(_table.c.project == project, networks.shared_with(project))] if project else []
    return paging.read(db, Network, usable, conditions.equal(_table, equal), wanted)
