"""oslo.db's options, with our defaults."""

from oslo_config import cfg
from oslo_db import options

# oslo.db registers these too, so a copied section is accepted, but they have no meaning here.
_UNUSED = (
    "asyncio_connection",
    "asyncio_slave_connection",
    "backend",
    "sqlite_synchronous",
    "use_db_reconnect",
)

((_, _ALL),) = options.list_opts()
cfg.set_defaults(
    _ALL,
    max_pool_size=32,
    max_overflow=32,
    pool_timeout=10,
    max_retries=0,
    db_max_retries=4,
    db_retry_interval=0,
)
options.set_defaults(cfg.CONF)

SECTIONS: list[tuple[str, list[cfg.Opt]]] = [
    ("database", [option for option in _ALL if option.dest not in _UNUSED])
]
