"""What `make install` and `make deb` give, as its users meet it."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from rig.install import ENVIRONMENT, make, run, variables_for
from rig.kiln import BUILD, CASES, ROOT

pytestmark = [pytest.mark.once, pytest.mark.slow]

NOBODY = 65534
PROGRAM = (
    "#include <kiln.h>\n#include <stdio.h>\nint main(void) { return puts(kiln_version()) < 0; }\n"
)


@pytest.fixture
def version(kiln):
    return kiln.run("--version").stdout.split()[1]


@pytest.fixture
def open_folder():
    """A temporary folder that another user can reach, unlike pytest's tmp_path."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


def do_the_main_job(prefix, folder, python_path):
    """Compiles with an installed Kiln, as a user who is not root and has a bare environment."""
    home = folder / "home"
    shutil.copytree(CASES / "fail", home)
    home.chmod(0o777)
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
    env = {"HOME": str(home), "PATH": f"{prefix}/bin:/usr/bin:/bin", "PYTHONPATH": str(python_path)}
    if not (prefix / "libexec/kiln/rocm").exists():
        env.update(
            {name: os.environ[name] for name in ("KILN_ROCM", "ROCM_PATH") if name in os.environ}
        )

    def as_user(*command):
        return run(*command, cwd=home, env=env, **user)

    def compile_(*arguments):
        result = json.loads(as_user("kiln", "compile", *arguments, "--arch=gfx942", "--json"))
        return result["status"], result["cache"]

    try:
        assert compile_("group_norm", "dtype=f16") == ("ok", "miss")
        assert compile_("group_norm", "dtype=f16") == ("ok", "hit")
        assert compile_("ptx_float.cu", "--fallback", "plain.cu") == ("fallback", "miss")
        assert compile_("group_norm", "dtype=f16", "--variant=reference") == ("ok", "bundle")
        assert str(ROOT) not in as_user("kiln", "doctor")
        asking = "import kiln; print(kiln.compile({'file': 'plain.cu', 'arch': 'gfx942'}).cache)"
        assert as_user(sys.executable, "-c", asking) == "hit\n"
    finally:
        as_user("kiln", "stop")


def test_from_a_clone_that_is_then_deleted(open_folder):
    origin, clone, prefix = (open_folder / name for name in ("origin", "clone", "a prefix"))
    ignored = shutil.ignore_patterns(".git", ".deps", "build", "tests", "__pycache__", ".*_cache")
    shutil.copytree(ROOT, origin, ignore=ignored)
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        run(*git, *words)
    run("git", "clone", origin.as_uri(), clone)
    (clone / ".deps").symlink_to(ROOT / ".deps")  # This spares a second download.
    toolchain = {name: value for name, value in os.environ.items() if name == "KILN_ROCM"}
    run(
        "make",
        "-j2",
        "install",
        f"PREFIX={prefix}",
        "CFLAGS=-O0",
        "REFERENCE_TARGETS=gfx942",
        cwd=clone,
        env=ENVIRONMENT | toolchain,
    )
    packages = open_folder / "packages"
    url = f"git+{origin.as_uri()}#subdirectory=client/python"
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-index",
        "--no-build-isolation",
        "--target",
        packages,
        url,
    )
    shutil.rmtree(clone)
    shutil.rmtree(origin)
    do_the_main_job(prefix, open_folder, packages)


def test_from_the_debian_package(open_folder, version):
    make("deb")
    (package,) = BUILD.glob(f"kiln_{version}_*.deb")
    assert "libsqlite3" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, open_folder / "root")
    prefix = open_folder / "root" / "usr"
    do_the_main_job(prefix, open_folder, prefix / "lib/python3/dist-packages")


def test_uninstall_leaves_only_what_was_there(tmp_path):
    others = tmp_path / "opt/kiln/bin/other"
    others.parent.mkdir(parents=True)
    others.touch()
    where = [f"DESTDIR={tmp_path}", "PREFIX=/opt/kiln"]
    make("install", "WITH_ROCM=no", *where)
    assert "prefix=/opt/kiln\n" in (tmp_path / "opt/kiln/lib/pkgconfig/kiln.pc").read_text()
    assert not (tmp_path / "opt/kiln/libexec/kiln/rocm").exists()
    make("uninstall", *where)
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == [others]


def test_the_library_is_versioned_small_and_exports_only_its_own_names(installed, version):
    library = installed / "lib" / "libkiln.so"
    assert library.resolve().name == f"libkiln.so.{version}"
    dynamic = [line.split() for line in run("objdump", "-p", library).splitlines() if line]
    assert ["SONAME", "libkiln.so.1"] in dynamic
    needed = {words[1].split(".")[0] for words in dynamic if words[0] == "NEEDED"}
    assert needed <= {"libc", "libm", "libjansson", "ld-linux-x86-64"}
    exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split()
    assert "kiln_compile" in exported
    assert [name for name in exported if not name.startswith("kiln_")] == []


def test_pkg_config_and_cmake_find_it(installed, version, tmp_path):
    env = ENVIRONMENT | variables_for(installed)
    (tmp_path / "main.c").write_text(PROGRAM)
    run("sh", "-c", "cc main.c $(pkg-config --cflags --libs kiln)", cwd=tmp_path, env=env)
    assert run(tmp_path / "a.out") == f"{version}\n"
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.13)\nproject(user C)\nfind_package(Kiln 1.0 REQUIRED)\n"
        "add_executable(user main.c)\ntarget_link_libraries(user Kiln::kiln)\n"
    )
    run("sh", "-c", "cmake -B out . && cmake --build out", cwd=tmp_path, env=env)
    assert run(tmp_path / "out" / "user") == f"{version}\n"


def test_the_man_page_has_every_commands_help(installed):
    page = (installed / "share/man/man1/kiln.1").read_text().replace("\\-", "-")
    assert "kiln prebuild" in page
    assert "--no-fallback" in page


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("kiln pre", "prebuild"),
        ("kiln compile group", "group_norm"),
        ("kiln compile x.cu --arch gfx95", "gfx950"),
        ("kiln compile x.cu --no-f", "--no-fallback"),
    ],
)
def test_completion(installed, line, expected):
    env = ENVIRONMENT | variables_for(installed)
    in_bash = f"""source {installed}/share/bash-completion/completions/kiln
        COMP_WORDS=({line}) COMP_CWORD={line.count(" ")}
        _kiln kiln "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}" """
    assert run("bash", "-c", in_bash, env=env).split() == [expected]
    # zsh's own functions work only under its line editor, so these print what they are offered.
    in_zsh = f"""fpath=({installed}/share/zsh/site-functions); autoload _kiln
        compadd() {{ print -l -- $@ }}; _files() {{ }}; _describe() {{ print -l ${{found%%:*}} }}
        words=({line}) CURRENT={line.count(" ") + 1}; _kiln"""
    assert expected in run("zsh", "-fc", in_zsh, env=env).split()


def test_the_daemon_takes_over_a_socket_as_the_units_pass_it(installed, make_kiln, tmp_path):
    units = installed / "share/systemd/user"
    settings = dict(
        line.replace("%t", str(tmp_path)).split("=", 1)
        for unit in ("kiln.socket", "kiln.service")
        for line in (units / unit).read_text().splitlines()
        if "=" in line
    )
    kiln = make_kiln(KILN_SOCKET=settings["ListenStream"], KILN_AUTOSTART="0")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(settings["ListenStream"])
        listener.listen()
        script = f"LISTEN_FDS=1 LISTEN_PID=$$ exec {settings['ExecStart']} 3<&0"
        for _ in range(2):
            early = kiln.start("stats", "--json")
            with subprocess.Popen(
                ["sh", "-c", script], stdin=listener, env=kiln.environment()
            ) as daemon:
                assert json.loads(early.communicate()[0])["pid"] == daemon.pid
                kiln.stop()
                assert daemon.poll() == 0
