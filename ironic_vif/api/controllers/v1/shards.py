"""Shards, which here are only labels on nodes."""

from ironic_vif.api.framework.controller import Controller
from ironic_vif.api.framework.expose import expose
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas.types import array, document
from ironic_vif.db.queries import nodes as queries
from ironic_vif.model.records import Json

_SHARDS = document("Shards", shards=array(document("Shard", name=str, count=int)))


class ShardsController(Controller):
    @expose(_SHARDS, rule="shards:get")
    def get(self, context: RequestContext) -> Json:
        """Count the nodes of each shard.

        Nodes without a shard are counted under the name None, as in Ironic.
        """
        counts = queries.count_by_shard(context.db)
        named = sorted((str(shard), count) for shard, count in counts.items())
        return {"shards": [{"name": name, "count": count} for name, count in named]}
