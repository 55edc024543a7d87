"""Options of the HTTP API."""

from oslo_config import cfg
from oslo_middleware import http_proxy_to_wsgi

_HARDWARE_TYPES = [
    *("fake-hardware", "manual-management", "redfish", "ipmi", "intel-ipmi"),
    *("idrac", "ilo", "ilo5", "irmc", "snmp"),
]

_DEFAULT: list[cfg.Opt] = [
    cfg.StrOpt(
        "auth_strategy",
        default="noauth",
        choices=["noauth", "http_basic", "keystone"],
        help="How callers prove who they are. The policy applies with keystone, and with "
        "http_basic_roles_file. Otherwise whoever gets in may do everything.",
    ),
    cfg.StrOpt(
        "http_basic_auth_user_file",
        default="/etc/ironic-vif/htpasswd",
        help="File of user names and bcrypt hashes for http_basic, as htpasswd -B writes it.",
    ),
    cfg.StrOpt(
        "http_basic_roles_file",
        help="YAML file that gives each http_basic user a role, and a project unless the role is "
        "for the whole fleet: alice: {project: blue, role: member}. The policy then applies.",
    ),
    cfg.BoolOpt(
        "rbac_service_role_elevated_access",
        default=False,
        help="Let the service role in the project rbac_service_project_name act on every node.",
    ),
    cfg.StrOpt("rbac_service_project_name", default="service", help="Project of service users."),
    cfg.ListOpt(
        "enabled_hardware_types",
        default=_HARDWARE_TYPES,
        help="Values that a node's driver may have. The driver is only a label.",
    ),
    cfg.StrOpt("default_resource_class", max_length=80, help="Resource class of a new node."),
    cfg.StrOpt(
        "default_portgroup_mode",
        default="active-backup",
        max_length=255,
        help="Bond mode of a new portgroup.",
    ),
]

_ACCESS: list[cfg.Opt] = [
    cfg.HostAddressOpt("host_ip", default="127.0.0.1", help="Address to listen on."),
    cfg.PortOpt("port", default=6385, help="Port to listen on."),
    cfg.URIOpt(
        "public_endpoint",
        schemes=["http", "https"],
        help="Root URL for links in answers. Default: the URL of the request.",
    ),
    cfg.BoolOpt("enable_ssl_api", default=False, help="Serve HTTPS, with cert_file and key_file."),
    cfg.StrOpt("cert_file", help="PEM file with the certificate and its chain."),
    cfg.StrOpt("key_file", help="PEM file with the private key, unless cert_file holds it."),
    cfg.BoolOpt(
        "allow_remote_noauth",
        default=False,
        help="Serve other machines although auth_strategy is noauth. Anyone who reaches "
        "the port can then move any node to any network.",
    ),
    cfg.ListOpt(
        "allowed_hosts",
        default=[],
        help="Further host names by which clients may call a noauth service. Addresses, "
        "localhost, [DEFAULT] host and the host of public_endpoint always work.",
    ),
    cfg.BoolOpt(
        "project_admin_can_manage_own_nodes",
        default=True,
        help="Let a project's admin create and delete nodes that the project owns.",
    ),
]

_LIMITS: list[cfg.Opt] = [
    cfg.IntOpt("max_limit", default=1000, min=1, help="Most items on one page."),
    cfg.IntOpt(
        "max_page_size",
        default=4 * 2**20,
        min=1024,
        help="Bytes of free-form fields, such as extra, after which a page takes no further item.",
    ),
    cfg.IntOpt("max_body_size", default=4 * 2**20, min=1024, help="Most bytes in a request body."),
    cfg.IntOpt(
        "max_header_size",
        default=64 * 2**10,
        min=1024,
        help="Most bytes in a request's URL and headers together.",
    ),
    cfg.IntOpt("max_json_depth", default=32, min=4, max=200, help="Deepest nesting of a body."),
    cfg.IntOpt(
        "max_json_containers",
        default=200_000,
        min=100,
        help="Most objects and lists in a body. It bounds the memory that parsing takes.",
    ),
    cfg.IntOpt("max_json_digits", default=40, min=20, max=4000, help="Most digits in an integer."),
    cfg.IntOpt("max_events", default=10_000, min=1, help="Most events in one request."),
    cfg.IntOpt("max_patch_operations", default=1000, min=1, help="Most operations in a patch."),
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
    cfg.IntOpt(
        "max_requests",
        min=1,
        help="Most requests in progress in one API process. Further ones get 503. "
        "Default: twice max_waiters, plus 500.",
    ),
    cfg.FloatOpt(
        "client_timeout",
        default=10,
        min=0.1,
        help="Seconds that a client may take to send a request, and again to read the answer. "
        "Each 64 KiB adds one second.",
    ),
    cfg.FloatOpt(
        "keep_alive_timeout",
        default=120,
        min=1,
        help="Seconds after which an idle connection is closed.",
    ),
    cfg.FloatOpt(
        "drain_timeout",
        default=30,
        min=0,
        help="Seconds that a stopping service waits for requests in progress.",
    ),
]

SECTIONS = [
    ("DEFAULT", _DEFAULT),
    ("api", _ACCESS + _LIMITS),
    ("oslo_middleware", list(http_proxy_to_wsgi.OPTS)),
]
