import pytest

from rig.manifests import add_tiny_family, write_manifest


@pytest.fixture
def make_kiln(make_kiln, tmp_path):
    """Every cache here knows the family `tiny`."""
    families = add_tiny_family(tmp_path)
    return lambda **variables: make_kiln(KILN_TEMPLATE_PATH=families, **variables)


@pytest.fixture
def prebuild(kiln, tmp_path):
    """Gives a function that prebuilds kernels and returns the report."""

    def run(*kernels, arch=("gfx942",), flags=(), on=kiln, **options):
        manifest = write_manifest(tmp_path / "kernels.json", *kernels, arch=arch)
        return on.json("prebuild", manifest, *flags, **options)

    return run
