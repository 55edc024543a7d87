"""Count what one request costs, from the service's log and the fake Neutron's record."""

import re
from typing import NamedTuple

# SQLAlchemy then logs each statement, and oslo.log marks it with the request's id.
LOG_STATEMENTS = {"default_log_levels": "sqlalchemy.engine.Engine=INFO"}
_STATEMENT = re.compile(r"sqlalchemy\.engine\.Engine \[.*?\] (SELECT|INSERT|UPDATE|DELETE) (.*)")
# Reading the database's clock, or pinging it, is no part of any one request.
_NO_TABLE = re.compile(r"1$|\(\(julianday")


class Cost(NamedTuple):
    reads: int
    writes: int
    neutron_calls: int

    @property
    def statements(self):
        return self.reads + self.writes


def cost(service, send, *arguments):
    """Send a request, which must succeed, to a service that has ``LOG_STATEMENTS``."""
    before = service.neutron.call_count()
    reply = send(*arguments)
    reply.ok()
    request_id = reply.headers["Openstack-Request-Id"]
    lines = [line for line in service.log().splitlines() if request_id in line]
    found = filter(None, map(_STATEMENT.search, lines))
    verbs = [match[1] for match in found if not _NO_TABLE.match(match[2])]
    reads = verbs.count("SELECT")
    return Cost(reads, len(verbs) - reads, service.neutron.call_count() - before)
