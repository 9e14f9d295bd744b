"""The variables that make a Kiln launch kernels on the stand-in HIP runtime."""

from rig.kiln import BUILD, ROOT

PROGRAMS = BUILD / "tests/client/launch"
FAMILIES = ROOT / "tests/client/launch/families"
ON_STAND_IN = {"ROCM_PATH": PROGRAMS, "KILN_TEMPLATE_PATH": FAMILIES}
