"""[DEFAULT] http_basic_roles_file, as people write and save it."""

import pytest

from ironic_vif.api.auth.roles import RolesFile
from tests.support import users
from tests.support.lab import Lab

ROOT = b"root: {role: admin}\n"


def read(tmp_path, data):
    (tmp_path / "roles.yaml").write_bytes(data)
    return RolesFile(str(tmp_path / "roles.yaml"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("project", ["007", "1e3", "no", "12:30", "blå"])
def test_names_are_taken_as_they_are_written(tmp_path, encoding, project):
    text = f"# Tenants\r\n1001:\r\n  project: {project}\r\n  role: manager\r\n"

    found = read(tmp_path, text.encode(encoding)).credentials("1001")

    assert (found["project_id"], found["system_scope"]) == (project, None)
    assert found["roles"] == ["manager", "member", "reader"]


@pytest.mark.parametrize("data", [b"", b"# Nobody yet\n", b"---\n"])
def test_an_empty_file_names_nobody(tmp_path, data):
    assert read(tmp_path, data).credentials("root") is None


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (b"al: {role: admin, projcet: blue}", 2, "'projcet'"),
        (b"al: {role: admin, Project: blue}", 2, "'Project'"),
        (b"al: {role: admin, project:blue}", 2, "'project:blue'"),
        (b"al:\n  role: admin\n  project:\n", 4, "project of al"),
        (b"al: {role: admin, project: ' '}", 2, "project of al"),
        (b"al: {role: admin, project: null}", 2, "project of al"),
        (b"al: {role: admin, project: [a, b]}", 2, "project of al"),
        (b"al:\n  role: admin\nproject: blue\n", 4, "needs a role"),
        (b"al: {role: admin, project: a, project: b}", 2, "project is given twice"),
        (b"al: {role: reader, project: a}\nal: {role: admin}", 3, "al is given twice"),
        (b"al: {project: blue}", 2, "one of these roles"),
        (b"al: {role: boss}", 2, "one of these roles"),
        (b"al: admin", 2, "needs a role"),
        (b"al: {role: admin, project: blue\n", 2, "not YAML"),
        (b"al:\n\trole: admin", 3, "not YAML"),
        (b"al: {role: admin, project: bl\xe5}", 2, "not UTF-8"),
    ],
)
def test_what_is_unclear_is_refused_with_its_line(tmp_path, text, line, cause):
    with pytest.raises(ValueError, match=f"roles.yaml: line {line}: .*{cause}"):
        read(tmp_path, ROOT + text)


@pytest.mark.parametrize(
    ("roles", "strategy", "cause"),
    [
        (b"al: {role: admin, project: }", "http_basic", "roles.yaml: line 2: The project of al"),
        (b"", "noauth", "needs auth_strategy = http_basic"),
    ],
)
def test_the_service_does_not_start_without_its_roles(
    start_service, tmp_path, roles, strategy, cause
):
    config = users.write_files(tmp_path, ["root"], ROOT + roles)
    config["DEFAULT"]["auth_strategy"] = strategy

    with pytest.raises(RuntimeError, match=cause):
        start_service(config, neutron=False)


def test_the_policy_follows_the_file(start_service, tmp_path):
    alice_is = b"alice: {project: 42, role: %s}\n"
    config = users.write_files(tmp_path, ["root", "alice", "bob"], ROOT + alice_is % b"reader")
    service, path = start_service(config), tmp_path / "roles.yaml"
    root, alice, bob = (Lab(users.client(service.url, name)) for name in ("root", "alice", "bob"))
    own, other = root.live_node(owner="42"), root.live_node(owner="43")
    mine, theirs = (service.lab.vif(project_id=project) for project in ("42", "43"))

    assert [node["uuid"] for node in alice.api.get("/v1/nodes").ok()["nodes"]] == [own]
    assert [alice.attach(node, mine).status for node in (own, other)] == [403, 404]
    assert bob.api.get("/v1/nodes").status == 403

    path.write_bytes(ROOT + alice_is % b"admin")
    assert alice.attach(own, theirs).error["code"] == "vif_unknown"
    assert service.neutron.writes(theirs) == []
    alice.attach(own, mine).ok()

    path.write_bytes(ROOT + b"bob: {role: admin}\nalice: {role: admin, project: }\n")
    assert bob.api.get("/v1/nodes").status == 403
    assert [alice.api.get(f"/v1/nodes/{node}").status for node in (own, other)] == [200, 404]
    assert service.log().count("roles.yaml: line 3") == 1

    path.write_bytes(ROOT + b"bob: {role: reader}\n")
    assert [each.api.get("/v1/nodes").status for each in (alice, bob)] == [403, 200]
