"""The set-up scripts' choices, on a PATH that holds no real package manager."""

import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.once

ROOT = Path(__file__).parents[2]
BASIC_COMMANDS = "cat dirname env flock grep head ln mkdir rm sed tail touch"


class Machine:
    """A source tree with the scripts alone, and a PATH to which a test adds stand-ins."""

    def __init__(self, folder):
        self.tree = folder / "a tree"
        self.bin = folder / "bin"
        self.link = self.tree / "build/libexec/kiln/rocm"
        shutil.copytree(ROOT / "tools/setup", self.tree / "tools/setup")
        self.bin.mkdir()
        for name in BASIC_COMMANDS.split():
            (self.bin / name).symlink_to(shutil.which(name))

    def add_command(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def run(self, script, *arguments, **variables):
        return subprocess.run(
            [f"tools/setup/{script}", *arguments],
            cwd=self.tree,
            env={"PATH": str(self.bin), **variables},
            capture_output=True,
            text=True,
        )

    def need(self, *commands):
        rows = "".join(f"build {name}-package command {name}\n" for name in commands)
        (self.tree / "tools/setup/packages.txt").write_text(rows + "test other command other\n")


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def fake_rocm(root, library):
    (root / library).parent.mkdir(parents=True)
    (root / library).touch()
    return root


@pytest.mark.parametrize("library", ["lib/libhiprtc.so.6", "lib64/libhiprtc.so.10.0.1"])
def test_an_installed_rocm_is_left_to_the_daemon(machine, tmp_path, library):
    done = machine.run("toolchain.sh", machine.link, fake_rocm(tmp_path / "rocm", library))
    assert (done.returncode, done.stderr) == (0, "")
    assert not (machine.tree / ".deps").exists()


def test_a_named_rocm_fetches_nothing(machine):
    done = machine.run("toolchain.sh", machine.link, KILN_ROCM="none")
    assert (done.returncode, done.stderr) == (0, "")
    assert not (machine.tree / ".deps").exists()


def test_with_only_an_old_rocm_the_message_says_what_to_install(machine, tmp_path):
    old = fake_rocm(tmp_path / "rocm", "lib/libhiprtc.so.5")
    done = machine.run("toolchain.sh", machine.link, old)
    assert done.returncode == 1
    assert "install ROCm" in done.stderr
    assert "set KILN_ROCM" in done.stderr
    assert not machine.link.is_symlink()


def test_conda_is_the_second_choice_and_a_broken_fetch_is_not_used(machine):
    machine.add_command("micromamba", 'mkdir -p "$4"; echo out of space; exit 1')
    done = machine.run("toolchain.sh", machine.link)
    assert done.returncode == 1
    assert "out of space" in done.stderr

    machine.add_command("micromamba", 'mkdir -p "$4"; echo "$@" >"$4/arguments"')
    assert machine.run("toolchain.sh", machine.link).returncode == 0
    assert "conda-forge hip-runtime-amd=6.3" in (machine.link / "arguments").read_text()

    preferred = fake_rocm(machine.tree / ".deps/rocm-debian", "lib/libhiprtc.so.7")
    assert machine.run("toolchain.sh", machine.link).stderr == ""
    assert machine.link.resolve() == preferred


@pytest.mark.parametrize(("user_id", "installer"), [(0, "apt-get"), (1000, "sudo apt-get")])
def test_only_missing_packages_are_installed(machine, user_id, installer):
    machine.need("sed", "tool")
    machine.add_command("id", f"echo {user_id}")
    machine.add_command("sudo", 'touch used-sudo; exec "$@"')
    machine.add_command("apt-get", 'echo "$@" >>calls; ln -sf sed "$PATH/tool"')
    done = machine.run("packages.sh", "build")
    assert done.stderr == f"Installing with {installer}, for the build step: tool-package\n"
    assert (machine.tree / "calls").read_text().endswith("=120 tool-package\n")
    assert (machine.tree / "used-sudo").exists() == (user_id != 0)
    assert machine.run("packages.sh", "build").stderr == ""


def test_without_sudo_the_message_gives_the_command(machine):
    machine.need("tool")
    machine.add_command("id", "echo 1000")
    machine.add_command("apt-get", "touch called")
    done = machine.run("packages.sh", "build")
    assert done.returncode == 1
    assert "apt-get install tool-package" in done.stderr
    assert not (machine.tree / "called").exists()
