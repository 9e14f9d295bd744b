"""The remote carries the facts of a GPU that the table lacks, along with its kernels."""

import pytest

from rig.fleet import publish

pytestmark = pytest.mark.seeded("toolchain")


def test_a_node_with_no_compiler_is_served_a_tuned_variant(redis, node):
    spec = {"template": "scaled_residual_add", "params": {"dtype": "f32"}, "arch": "gfx803"}
    built = publish(node(redis), spec)
    result = node(redis, KILN_ROCM="none").spec(spec)
    assert (result["cache"], result["variant"], result["key"]) == ("remote", "tuned", built["key"])
