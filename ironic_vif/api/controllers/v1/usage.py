"""Who held each node, VLAN and address."""

from ironic_vif.api.access import authorization, history_filters
from ironic_vif.api.framework.controller import Controller
from ironic_vif.api.framework.expose import expose
from ironic_vif.api.request import paging
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas import fields
from ironic_vif.api.views import usage as views
from ironic_vif.db.queries.usage import search
from ironic_vif.model.records import Json, moment
from ironic_vif.model.states import Held


class UsageController(Controller):
    @expose(
        views.PAGE,
        rule=authorization.list_rules("history"),
        query={
            "limit": paging.LIMIT,
            "marker": fields.UUID,
            **history_filters.PARAMETERS,
            "address": history_filters.IP_ADDRESS,
            "kind": fields.one_of(*Held),
        },
    )
    def get(self, context: RequestContext) -> Json:
        """List who held each node, VLAN and IP address, as intervals.

        With the same time as `since` and `until`, it lists who held them at that moment.
        """
        wanted = history_filters.requested(context)
        found = search(context.db, wanted, paging.requested(context))
        now = moment(context.db.now())
        usage = [views.interval(each, wanted.since, wanted.until, now) for each in found]
        return {"usage": usage, **paging.next_link(context, found)}
