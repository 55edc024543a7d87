"""oslo.db's options, with our defaults."""

from oslo_config import cfg
from oslo_db import options

# These have no meaning here. They are registered all the same, so a copied section is accepted.
_UNUSED = (
    "asyncio_connection",
    "asyncio_slave_connection",
    "backend",
    "sqlite_synchronous",
    "use_db_reconnect",
)

((_SECTION, _ALL),) = options.list_opts()
cfg.set_defaults(
    _ALL,
    max_pool_size=32,
    max_overflow=32,
    pool_timeout=10,
    max_retries=0,
    db_max_retries=4,
    db_retry_interval=0,
)


def register(conf: cfg.ConfigOpts) -> None:
    conf.register_opts(_ALL, _SECTION)


def list_opts() -> list[tuple[str, list[cfg.Opt]]]:
    """For the sample configuration, in place of oslo.db's own list."""
    return [(_SECTION, [option for option in _ALL if option.dest not in _UNUSED])]
