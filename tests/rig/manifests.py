"""Manifests of kernels that cost next to nothing to compile."""

import json

from rig.sources import write

# With no prelude there are no headers to parse, which is most of a small compile.
TINY_FAMILY = {
    "summary": "y = n",
    "prelude": "lean",
    "params": {"n": {"type": "int", "default": 0}, "broken": {"type": "bool", "default": False}},
    "tensors": {"y": {"dtype": "f32", "shape": [1], "output": True}},
    "args": {"all": ["y"]},
    "variants": [
        {
            "name": "fast",
            "file": "fast.hip",
            "steps": [{"kernel": "fill", "grid": 1, "block": 1, "args": "all"}],
        }
    ],
    "reference": {
        "file": "reference.hip",
        "steps": [{"kernel": "fill", "grid": 1, "block": 1, "args": "all"}],
    },
}
FILL = 'extern "C" __attribute__((global)) void fill(float *y) { *y = %s; }\n'


def add_tiny_family(folder):
    """Writes the family `tiny` below `folder`, and returns the value for KILN_TEMPLATE_PATH."""
    family = folder / "families" / "tiny"
    write(family / "manifest.json", json.dumps(TINY_FAMILY))
    write(family / "fast.hip", "#if BROKEN\n#error it is <broken> & \x01\n#endif\n" + FILL % "N")
    write(family / "reference.hip", FILL % "-1")
    return family.parent


def tiny(n=0, broken=False, **fields):
    return {"template": "tiny", "params": {"n": n, "broken": broken}, **fields}


def write_manifest(path, *kernels, arch=("gfx942",)):
    return write(path, json.dumps({"arch": arch, "kernels": kernels}))


def outcomes(report):
    return [build["outcome"] for build in report["builds"]]


def keys(report):
    return [build["key"] for build in report["builds"]]
