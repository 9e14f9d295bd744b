"""Who may connect, what a request may reach, and that one client's settings are not another's."""

import json
import os
import re
import shutil
import socket
import stat
import tempfile
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import pytest

from rig import wire
from rig.faults import inline, run_in_namespace, scratch_of, skip_unless_root
from rig.kiln import ROOT
from rig.sources import kernel, names, reason, write

pytestmark = [pytest.mark.core, pytest.mark.seeded("pch")]

NOBODY = 65534
ELSEWHERE = {"file_view": "another container"}


@contextmanager
def as_nobody():
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)


@pytest.mark.seeded(None)
def test_all_that_the_daemon_makes_is_private(make_kiln):
    before = os.umask(0)
    try:
        kiln = make_kiln()
        kiln.spec(inline())
    finally:
        os.umask(before)
    path = Path(wire.socket_of(kiln))
    for made in [path, path.parent, scratch_of(kiln), kiln.cache, *kiln.cache.iterdir()]:
        assert stat.S_IMODE(made.stat().st_mode) & 0o077 == 0, made


@pytest.fixture
def open_folder():
    """A folder in which any user may make a socket."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        yield folder


def test_a_socket_in_an_open_folder_is_private(open_folder, make_kiln):
    make_kiln(KILN_SOCKET=f"{open_folder}/daemon").stats()
    assert stat.S_IMODE(os.stat(f"{open_folder}/daemon").st_mode) == 0o700


def test_the_daemon_refuses_another_user(open_folder, make_kiln):
    skip_unless_root()
    make_kiln(KILN_SOCKET=f"{open_folder}/daemon").stats()
    os.chmod(f"{open_folder}/daemon", 0o777)
    with as_nobody(), wire.Connection(f"{open_folder}/daemon", hello=None) as stranger:
        assert reason(stranger.receive().fields) == "forbidden"


def test_a_client_refuses_another_users_daemon(open_folder, kiln):
    skip_unless_root()
    with socket.socket(socket.AF_UNIX) as impostor:
        with as_nobody():
            impostor.bind(f"{open_folder}/impostor")
            impostor.listen()
        refused = kiln.run("stats", code=2, KILN_SOCKET=f"{open_folder}/impostor")
        assert "belongs to another user" in refused.stderr
        with impostor.accept()[0] as client:
            assert client.recv(1) == b""


FORBIDDEN_OPTIONS = [
    "-fplugin=x.so",
    "-fpass-plugin=x.so",
    "-Xclang -load -Xclang x.so",
    "-mllvm -load=x.so",
    "-mllvm -info-output-file=x",
    "-Wl,-plugin,x.so",
    "-Wp,-MD,x",
    "-Wa,-I/",
    "-save-temps",
    "-MJ x",
    "--serialize-diagnostics x",
    "-ftime-trace=x",
    "-o x",
    "-B.",
    "--config=x",
    "@x",
]


@pytest.mark.parametrize("verbatim", [False, True])
def test_options_that_load_or_write_are_forbidden(shared_kiln, verbatim):
    with wire.connect(shared_kiln) as connection:
        for options in FORBIDDEN_OPTIONS:
            reply = connection.ask(inline(options=options.split(), verbatim=verbatim), "/")
            assert reason(reply.fields) == "forbidden", options


@pytest.mark.parametrize("name", ["../x.h", "a/../../x.h", "..", "a/.."])
def test_a_name_cannot_climb_out(shared_kiln, name):
    specs = [inline(headers={name: "x"}), inline(verbatim=True, headers=[[name, "x"]])]
    specs += [{**inline(verbatim=verbatim), "name": name} for verbatim in (False, True)]
    assert [reason(shared_kiln.spec(spec, code=2)) for spec in specs] == ["forbidden"] * 4


@pytest.mark.parametrize("value", ["f16\n#error injected", "1; int injected", "f16*/", ["f16"], {}])
def test_a_parameter_cannot_inject_source(shared_kiln, value):
    with wire.connect(shared_kiln) as connection:
        for family in shared_kiln.json("templates"):
            good = {
                name: rule.get("example", rule.get("values", [rule.get("default")])[0])
                for name, rule in family["params"].items()
            }
            for name in good:
                spec = {"template": family["name"], "params": {**good, name: value}}
                refusal = connection.ask({**spec, "arch": "gfx942"}).fields["reason"]
                assert (refusal["class"], name in refusal["message"]) == ("bad_spec", True)


def test_a_templates_name_is_no_path(shared_kiln, tmp_path):
    shutil.copytree(ROOT / "templates/kernels/group_norm", tmp_path / "outside")
    (tmp_path / "path").mkdir()
    spec = {"template": "../outside", "params": {"dtype": "f16"}}
    assert (
        reason(shared_kiln.spec(spec, code=2, KILN_TEMPLATE_PATH=tmp_path / "path")) == "bad_spec"
    )


def test_users_text_stays_text(kiln, tmp_path):
    name = "a\x1b[2J\x07');DROP TABLE entries;--<&]]>%s%n\u009b.hip"
    write(tmp_path / name, "#error \x1b]0;title\x07 ]]></failure>\n")
    write(tmp_path / "m.json", json.dumps({"arch": ["gfx942"], "kernels": [{"file": name}]}))
    request = [name, "--arch", "gfx942"]
    result = kiln.compile(*request, code=1)
    assert [row["name"] for row in kiln.json("ls")] == [name]
    commands = [["compile", *request], ["why", *request], ["ls"], ["show", result["key"]]]
    commands += [["prebuild", "m.json", "--junit", "out.xml"], ["compile", *request, "--", name]]
    for command in commands:
        done = kiln.run(*command, code=None, KILN_BUNDLES=name)
        assert "DROP TABLE" in done.stdout + done.stderr
        assert not re.search("[\x1b\x07\u009b]", done.stdout + done.stderr), command
    (case,) = ElementTree.parse(tmp_path / "out.xml").iter("testcase")
    assert "<&]]>%s%n" in case.get("name")


def own_group_norm(folder, added):
    for name in ("group_norm", "common"):
        shutil.copytree(ROOT / "templates/kernels" / name, folder / name)
    with (folder / "group_norm" / "tuned.hip").open("a") as source:
        source.write(f"KILN_KERNEL(64) void {added}() {{}}\n")
    return folder


def test_clients_with_different_templates_and_bundles_share_a_daemon(kiln, make_kiln, tmp_path):
    write(tmp_path / "m.json", json.dumps({"arch": ["gfx942"], "kernels": [inline()]}))
    make_kiln().run("prebuild", "m.json", "-o", "bundle.db")
    spec = {"template": "group_norm", "params": {"dtype": "f16"}}
    paths = {name: own_group_norm(tmp_path / name, name) for name in ("one", "two")}
    for _ in range(3):
        for name, path in [*paths.items(), (None, None)]:
            served = set(names(kiln.spec(spec, KILN_TEMPLATE_PATH=path)))
            assert served & set(paths) == {name} - {None}
        assert kiln.spec(inline(), KILN_FROZEN=1, KILN_BUNDLES="bundle.db")["cache"] == "bundle"
        assert reason(kiln.spec(inline(), code=1, KILN_FROZEN=1)) == "frozen"
    assert kiln.log().count(" serves ") == 1


def test_a_client_with_other_files_never_gets_the_daemons(kiln, tmp_path):
    header = write(tmp_path / "shared" / "name.h", "#define NAME daemons\n")
    main = write(tmp_path / "shared" / "main.hip", '#include "name.h"\n' + kernel("NAME"))
    specs = [
        {"file": str(main)},
        {"source": main.read_text(), "include_dirs": [str(header.parent)]},
        {"source": main.read_text(), "options": [f"-I{header.parent}"], "verbatim": True},
        {"source": f'#include "{header}"\n' + kernel("NAME")},
        {"source": f'#if __has_include("{header}")\n{kernel("daemons")}#endif\n'},
    ]
    specs = [{**spec, "arch": "gfx942"} for spec in specs]
    with wire.connect(kiln, **ELSEWHERE) as foreign, wire.connect(kiln) as native:
        for spec in specs:
            assert reason(foreign.ask(spec).fields) == "forbidden"
            assert [names(native.ask(spec).fields) for _ in range(2)] == [["daemons"]] * 2
            assert reason(foreign.ask(spec).fields) == "forbidden"


def test_a_client_in_a_mount_namespace_is_seen_to_have_other_files(kiln, tmp_path):
    write(tmp_path / "name.h", "#define NAME daemons\n")
    write(tmp_path / "theirs.h", "#define NAME theirs\n")
    write(tmp_path / "main.hip", '#include "name.h"\n' + kernel("NAME"))
    assert names(kiln.compile("main.hip", "--arch", "gfx942")) == ["daemons"]
    script = "mount --bind theirs.h name.h\n! kiln compile main.hip --arch gfx942 --json"
    assert reason(json.loads(run_in_namespace(kiln, script))) == "forbidden"


def test_a_client_with_other_files_gets_built_in_templates_only_if_it_names_no_others(kiln):
    spec = {"template": "group_norm", "params": {"dtype": "f16"}, "arch": "cpu"}
    with wire.connect(kiln, **ELSEWHERE) as plain:
        assert plain.ask(spec).fields["status"] == "ok"
    with wire.connect(kiln, **ELSEWHERE, template_path=["/only/there"]) as own:
        assert reason(own.ask(spec).fields) == "forbidden"


def test_a_client_with_other_files_gets_the_toolchain_it_names_or_none(kiln):
    root = kiln.json("doctor")["toolchain"]["root"]
    status = os.stat(root)

    def ask(name, inode):
        ids = {"rocm": f"{status.st_dev}:{inode}"}
        with wire.connect(kiln, **ELSEWHERE, rocm=root, folder_ids=ids) as connection:
            return connection.ask(inline(name)).fields

    assert ask("same", status.st_ino)["status"] == "ok"
    assert reason(ask("other", status.st_ino + 1)) == "no_toolchain"


def test_a_client_that_mounts_another_toolchain_in_the_same_place_gets_none(kiln):
    root = kiln.json("doctor")["toolchain"]["root"]
    if root == "/usr":
        pytest.skip("the toolchain is in /usr, and a mount there would hide the shell's programs")
    script = f"mount -t tmpfs other {root}\n! kiln compile --spec spec.json --json"
    write(kiln.cwd / "spec.json", json.dumps(inline("real")))
    result = json.loads(run_in_namespace(kiln, script, KILN_ROCM=root))
    assert "another folder to the daemon" in result["reason"]["message"]
