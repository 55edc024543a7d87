"""The project and the role of each HTTP Basic user, from a file that is read when it changes.

A user without a project has the whole fleet, so nothing that is unclear is passed over.
"""

import os
import threading

import yaml
from oslo_context.context import RequestContext
from oslo_log import log

from ironic_vif.model.records import Json
from ironic_vif.policy import access

LOG = log.getLogger(__name__)

_RANKS = ["admin", "manager", "member", "reader"]
_IMPLIED = {"service": ["service"], **{role: _RANKS[at:] for at, role in enumerate(_RANKS)}}
_NULL = "tag:yaml.org,2002:null"
_LONGEST = 255


class _Fault(Exception):
    def __init__(self, node: yaml.Node, text: str) -> None:
        super().__init__(f"line {node.start_mark.line + 1}: {text}")


class RolesFile:
    def __init__(self, path: str) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._stamp = self._present_stamp()
        self._users = self._read()
        self._fault = ""

    def credentials(self, user: str) -> Json | None:
        """None if the file does not name the user."""
        with self._lock:
            if (stamp := self._present_stamp()) != self._stamp:
                try:
                    self._users, self._stamp, self._fault = self._read(), stamp, ""
                except ValueError as fault:
                    if str(fault) != self._fault:
                        LOG.error("%s The roles that were last read stay in force.", fault)
                    self._fault = str(fault)
            return self._users.get(user)

    def _present_stamp(self) -> object:
        try:
            status = os.stat(self._path)
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size

    def _read(self) -> dict[str, Json]:
        option = f"[DEFAULT] http_basic_roles_file {self._path}"
        try:
            with open(self._path, "rb") as file:
                data = file.read()
            # Not loaded, which would turn the project 007 into 7 and drop a repeated key.
            return _users(yaml.compose(data, yaml.SafeLoader))
        except OSError as fault:
            raise ValueError(f"{option} cannot be read: {fault.strerror}.") from None
        except yaml.MarkedYAMLError as fault:
            mark = fault.context_mark or fault.problem_mark
            line = mark.line + 1 if mark else 1
            raise ValueError(f"{option}: line {line}: It is not YAML: {fault.problem}.") from None
        except yaml.reader.ReaderError as fault:
            line = data.count(b"\n", 0, fault.position) + 1
            raise ValueError(f"{option}: line {line}: It is not UTF-8 text.") from None
        except _Fault as fault:
            raise ValueError(f"{option}: {fault}") from None


def _users(root: yaml.Node | None) -> dict[str, Json]:
    if root is None or root.tag == _NULL:
        return {}
    entries = _mapping(root, "Each line must be like alice: {project: blue, role: member}.")
    return {name: _credentials(name, *entry) for name, entry in entries.items()}


def _credentials(name: str, place: yaml.Node, entry: yaml.Node) -> Json:
    given = {}
    for key, (at, value) in _mapping(
        entry, f"{name} needs a role, as in {{role: member}}."
    ).items():
        if key not in ("role", "project"):
            raise _Fault(at, f"{name} has the key {key!r}. The keys are role and project.")
        given[key] = _word(value, f"The {key} of {name}")
    if given.get("role") not in _IMPLIED:
        raise _Fault(place, f"{name} needs one of these roles: {', '.join(_IMPLIED)}.")
    project = given.get("project")
    user = RequestContext(
        user_id=name,
        project_id=project,
        project_name=project,
        system_scope=None if project else "all",
        roles=_IMPLIED[given["role"]],
        overwrite=False,
    )
    return access.credentials_of(user)


def _mapping(node: yaml.Node, otherwise: str) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    if not isinstance(node, yaml.MappingNode):
        raise _Fault(node, otherwise)
    found = {}
    for key, value in node.value:
        if (word := _word(key, "A key")) in found:
            raise _Fault(key, f"{word} is given twice.")
        found[word] = key, value
    return found


def _word(node: yaml.Node, what: str) -> str:
    text = node.value.strip() if isinstance(node, yaml.ScalarNode) and node.tag != _NULL else ""
    if not (0 < len(text) <= _LONGEST and text.isprintable()):
        raise _Fault(node, f"{what} must be one name, of 1 to {_LONGEST} characters.")
    return text
