"""The `kiln` command, bound to one cache."""

import json
import os
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("KILN_TEST_BUILD", "build")
CASES = ROOT / "tests" / "cases"
KILN = BUILD / "bin" / "kiln"
KILND = BUILD / "bin" / "kilnd"
TIMEOUT_SECONDS = 300


def wait_until(condition, what):
    """Returns the condition's first true value. The longer it waits, the less often it looks."""
    start = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - start
        assert waited < TIMEOUT_SECONDS / 3, f"gave up waiting until {what}"
        time.sleep(min(0.01 + waited / 5, 0.15))
    return value


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Kiln:
    """Runs `kiln` on one cache. A method's keywords in capitals are variables for that command."""

    def __init__(self, cache, cwd, variables):
        self.cache = cache
        self.cwd = cwd
        # Only the choice of toolchain comes from outside.
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name == "KILN_ROCM" or not name.startswith("KILN_")
        }
        # Each cache stands for a machine, so it has blocks of its own too.
        state = Path(f"{cache}-state")
        self.blocks = state / "kiln" / "blocks.json"
        self.env = {**inherited, "KILN_DIR": str(cache), "XDG_STATE_HOME": str(state), **variables}

    def environment(self, **variables):
        merged = {**self.env, **variables}
        return {name: str(value) for name, value in merged.items() if value is not None}

    def start(self, *arguments, cwd=None, **variables):
        """Starts the command, and returns its process without waiting for it."""
        return subprocess.Popen(
            [KILN, *map(str, arguments)],
            cwd=cwd or self.cwd,
            env=self.environment(**variables),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, *arguments, code=0, stdin="", cwd=None, **variables):
        """Runs the command, and checks its exit code unless `code` is None."""
        process = self.start(*arguments, cwd=cwd, **variables)
        stdout, stderr = process.communicate(stdin, timeout=TIMEOUT_SECONDS)
        assert "Sanitizer" not in stderr, stderr
        assert code in (None, process.returncode), f"exit {process.returncode}\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def json(self, command, *arguments, **options):
        return json.loads(self.run(command, "--json", *arguments, **options).stdout)

    def compile(self, *arguments, **options):
        """The result of `kiln compile`."""
        return self.json("compile", *arguments, **options)

    def spec(self, spec, *arguments, **options):
        """The result for a spec, whose target is gfx942 unless it names one."""
        text = json.dumps({"arch": "gfx942", **spec})
        return self.compile("--spec", "-", *arguments, stdin=text, **options)

    def stats(self):
        return self.json("stats")

    def settle(self):
        """Waits until no job is left, precompiled headers included."""

        def is_idle():
            stats = self.stats()
            return not (stats["queued"] or stats["compiling"] or stats["pch_building"])

        wait_until(is_idle, "the daemon is idle")

    def stop(self):
        self.run("stop")

    def workers(self):
        """The pids of the daemon's workers."""
        daemon = self.stats()["pid"]
        found = subprocess.run(["pgrep", "-P", str(daemon)], capture_output=True, text=True)
        return [pid for pid in map(int, found.stdout.split()) if is_running(pid)]

    def log(self):
        path = self.cache / "kilnd.log"
        return path.read_text(errors="replace") if path.is_file() else ""

    def close(self):
        """Stops the daemon, and fails if a sanitizer had anything to say of it."""
        self.stop()
        log = self.log()
        assert "Sanitizer" not in log, log
        assert "runtime error" not in log, log
