"""Options of the HTTP API."""

from oslo_config import cfg

SECTIONS: list[tuple[str, list[cfg.Opt]]] = [
    (
        "api",
        [
            cfg.HostAddressOpt("host_ip", default="127.0.0.1", help="Address to listen on."),
            cfg.PortOpt("port", default=6385, help="Port to listen on."),
            cfg.IntOpt(
                "max_wait",
                default=900,
                min=1,
                help="Longest timeout, in seconds, that a waiting request may ask for.",
            ),
            cfg.IntOpt(
                "max_waiters",
                default=1000,
                min=1,
                help="Most waiting GETs in one API process. As many changes again may be in "
                "progress. Further ones get 503.",
            ),
        ],
    )
]
