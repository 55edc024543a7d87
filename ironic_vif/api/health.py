"""The service's health, as a plug-in of oslo.middleware's Healthcheck."""

import functools

from oslo_middleware.healthcheck import Healthcheck, opts, pluginbase

from ironic_vif.api.waiting.conductor_client import ConductorClient
from ironic_vif.conf import CONF
from ironic_vif.db import cluster
from ironic_vif.db.engine import Database
from ironic_vif.model import errors

ENTRY_POINT = "ironic_vif"


class ServiceCheck(pluginbase.HealthcheckBaseExtension):
    def healthcheck(self, server_port: int) -> pluginbase.HealthcheckResult:
        try:
            cluster.conductors(self.conf["db"])
        except errors.Unavailable as outage:
            return pluginbase.HealthcheckResult(False, str(outage))
        if trouble := self.conf["db"].trouble():
            return pluginbase.HealthcheckResult(False, trouble)
        if self.conf["conductors"].available():
            return pluginbase.HealthcheckResult(True, "OK")
        return pluginbase.HealthcheckResult(False, "No conductor is available.")


@functools.cache
def application(db: Database, conductors: ConductorClient) -> Healthcheck:
    """Our check always runs, after those that the operator configured."""
    CONF.register_opts(opts.HEALTHCHECK_OPTS, "healthcheck")
    backends = list(dict.fromkeys([*CONF.healthcheck.backends, ENTRY_POINT]))
    return Healthcheck(None, {"backends": backends, "db": db, "conductors": conductors})
