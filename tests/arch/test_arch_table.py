"""The table of GPU facts, against what the compiler emits for each processor that it knows."""

import json
import re

import pytest

from rig import wire
from rig.sources import reason

pytestmark = [pytest.mark.core, pytest.mark.once]

# Kernels are named for what the compiler says that the target has.
PROBE = """
#define KERNEL(name) extern "C" __attribute__((global)) void name(char *out)
KERNEL(lds) {
    __attribute__((shared)) volatile char bytes[LDS];
    *out = bytes[*out];
}
#if __has_builtin(__builtin_amdgcn_mfma_f32_16x16x4f32)
KERNEL(mfma) {}
#endif
#if __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32) || \\
    __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12) || \\
    __has_builtin(__builtin_amdgcn_wmma_f32_16x16x32_f16)
KERNEL(wmma) {}
#endif
#if __has_builtin(__builtin_amdgcn_cvt_pk_fp8_f32)
KERNEL(fp8) {}
#endif
"""
MANIFEST = {
    "summary": "What a target has",
    "prelude": "lean",
    "params": {"lds": {"type": "int", "min": 1, "max": 1 << 20, "example": 1}},
    "tensors": {"out": {"dtype": "f32", "shape": [1], "output": True}},
    "variants": [
        {
            "name": "probe",
            "file": "probe.hip",
            "steps": [{"kernel": "lds", "grid": 1, "block": 1, "args": ["out"]}],
        }
    ],
}


@pytest.fixture(scope="module")
def rows(shared_kiln):
    known = shared_kiln.json("doctor")["processors"]
    table = {row["name"]: row for row in shared_kiln.json("arches")}
    wanted = [name for name in known if re.fullmatch(r"gfx(9|1[0-2])[0-9a-f]{2}", name)]
    assert len(wanted) > 20
    assert set(wanted) <= set(table)
    return [table[name] for name in wanted]


@pytest.fixture(scope="module")
def probe(shared_kiln, tmp_path_factory):
    """Compiles the probe with no header, which is quick enough to do for every processor."""
    folder = tmp_path_factory.mktemp("templates") / "probe"
    folder.mkdir()
    (folder / "manifest.json").write_text(json.dumps(MANIFEST))
    (folder / "probe.hip").write_text(PROBE)
    with wire.connect(shared_kiln, template_path=[str(folder.parent)]) as connection:
        yield lambda arch, lds: connection.ask(
            {"template": "probe", "arch": arch, "params": {"lds": lds}}
        )


def test_wave_size_matrix_and_fp8(rows, probe):
    for row in rows:
        result = probe(row["name"], row["lds_bytes"]).fields
        assert result["status"] == "ok", (row, result["log"])
        kernels = {kernel["name"]: kernel for kernel in result["kernels"]}
        assert kernels["lds"]["wave_size"] == row["wave_size"], row
        assert kernels["lds"]["lds_bytes"] == row["lds_bytes"], row
        assert set(kernels) - {"lds"} == {
            row["matrix"],
            "none" if row["fp8"] == "none" else "fp8",
        } - {"none"}, row


@pytest.mark.parametrize("every_row", [False, pytest.param(True, marks=pytest.mark.matrix)])
def test_no_more_lds_fits(rows, probe, every_row):
    """Each failure takes a second to diagnose, so one row stands for a generation and size."""
    examples = {(row["name"][:-2], row["lds_bytes"]): row for row in rows}
    for row in rows if every_row else examples.values():
        assert reason(probe(row["name"], row["lds_bytes"] + 1).fields) == "resource_limit", row


def test_each_feature_of_a_row_reaches_the_object(rows, probe):
    for row in rows:
        features = "".join(f":{name}+" for name in ("sramecc", "xnack") if row[name])
        if features:
            assert f"--{row['name']}{features}".encode() in probe(row["name"] + features, 1).data


def test_the_fp8_format_is_the_one_that_hips_header_chooses(plain_kiln, rows):
    source = (
        "#include <hip/hip_fp8.h>\n"
        '#if HIP_FP8_TYPE_FNUZ\nextern "C" __global__ void fnuz() {}\n#endif\n'
        '#if HIP_FP8_TYPE_OCP\nextern "C" __global__ void ocp() {}\n#endif\n'
    )
    if not plain_kiln.json("doctor")["toolchain"]["include_dir"]:
        pytest.skip("this toolchain lacks HIP's headers")
    for row in rows:
        if row["name"] in ("gfx942", "gfx950", "gfx1201"):
            result = plain_kiln.spec({"source": source, "arch": row["name"]}, code=None)
            found = [kernel["name"] for kernel in result["kernels"]]
            assert found == [row["fp8"]], result["log"]
