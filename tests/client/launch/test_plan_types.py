"""The types of a plan's tensors, which are worked out when its kernel is opened."""

import shutil

import numpy as np
import pytest

from rig.stand_in import FAMILIES, ON_STAND_IN


@pytest.mark.parametrize(
    ("dtype", "words"),
    [("99", "the manifest's dtype for 'y' is no type"), ("1 / edition", "division by zero")],
)
def test_a_dtype_that_gives_no_type_is_refused(shared_kiln, tmp_path, dtype, words):
    shutil.copytree(FAMILIES, tmp_path / "families")
    manifest = tmp_path / "families/shift/manifest.json"
    manifest.write_text(
        manifest.read_text().replace('"y": {"dtype": "f32"', f'"y": {{"dtype": "{dtype}"')
    )
    np.save(tmp_path / "x.npy", np.ones(4, "f4"))
    arguments = "shift", "--device", "hip:0", "--in", "x=x.npy", "--out", "y=y.npy"
    variables = ON_STAND_IN | {"KILN_TEMPLATE_PATH": tmp_path / "families"}
    assert words in shared_kiln.run("run", *arguments, code=2, cwd=tmp_path, **variables).stderr
