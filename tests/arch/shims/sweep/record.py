"""Records NVIDIA's results in nvidia.txt. It needs nvcc and an NVIDIA GPU:

cd tests/arch/shims && python3 -m sweep.record
"""

import ctypes
import subprocess
import tempfile
from pathlib import Path

from .calls import CALLS, source_of
from .results import HERE, RECORDING, pack_rows, text_of, unpack_results


def output_of(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def build(folder, *options):
    """A library with every kernel, and the function that launches one."""
    source, path = Path(folder, "sweep.cu"), Path(folder, "sweep.so")
    source.write_text(source_of(CALLS) + '#include "launch.cuh"\n')
    shared = ["-shared", "-Xcompiler=-fPIC", "-device-entity-has-hidden-visibility=false"]
    output_of("nvcc", "-arch=native", *shared, *options, f"-I{HERE}", source, "-o", path)
    library = ctypes.CDLL(str(path))
    library.launch.restype = ctypes.c_char_p
    return library


def run(library, number, rows):
    packed = pack_rows(rows)
    memory = ctypes.create_string_buffer(packed, len(packed))
    if error := library.launch(library[f"call_{number}"], memory, len(rows)):
        raise SystemExit(f"{CALLS[number].title}: {error.decode()}")
    return unpack_results(memory.raw)


def main():
    compiler = output_of("nvcc", "--version").splitlines()[-2]
    gpu = output_of("nvidia-smi", "--query-gpu=name", "--format=csv,noheader", "--id=0")
    lines = [f"# Written by record.py on an {gpu}. {compiler}."]
    with tempfile.TemporaryDirectory() as folder:
        library = build(folder)
        for number, call in enumerate(CALLS):
            lines.append(f"{call.title}: {text_of(call, run(library, number, call.rows()))}")
    RECORDING.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
