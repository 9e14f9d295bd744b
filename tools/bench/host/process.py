"""Runs the programs that the benchmark drives. Any failure of theirs ends the run."""

import json
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

Command = Sequence[str | Path]
Environment = Mapping[str, str]


class BenchError(Exception):
    """Something went wrong, so the run's figures cannot be trusted."""


class Process(AbstractContextManager["Process"]):
    """A program that answers requests. Leaving its `with` ends its input and waits for it."""

    def __init__(self, command: Command, environment: Environment) -> None:
        self.name = " ".join(map(str, command))
        self.child = subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def __exit__(self, exception_type: object, *_: object) -> None:
        self.child.communicate()
        if self.child.returncode != 0 and exception_type is None:
            raise BenchError(f"{self.name} failed with status {self.child.returncode}")

    def ask(self, request: Mapping[str, Any]) -> Any:
        """Sends one line of JSON, and returns the line of JSON that answers it."""
        assert self.child.stdin and self.child.stdout
        print(json.dumps(request), file=self.child.stdin, flush=True)
        line = self.child.stdout.readline()
        if not line:
            raise BenchError(f"{self.name} ended without an answer")
        return json.loads(line)


def run(command: Command, environment: Environment) -> bytes:
    """Runs a program to its end, and returns what it printed."""
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE)
    if done.returncode != 0:
        raise BenchError(f"{command[0]} {command[1]} failed with status {done.returncode}")
    return done.stdout
