"""An emulator of AMD's machine code, with which tests run what the real compiler made.

It runs code objects for gfx942 (64-lane waves) and gfx1100 (32-lane waves). A value case gives its
words in the form of its .expected file:

    words = emulator.probe_words(emulator.build(shared_kiln, path, "gfx942"))
    assert words == path.with_suffix(".expected").read_text().split()

Any other kernel takes NumPy arrays, which it may change, and NumPy scalars:

    code = emulator.build(shared_kiln, {"source": text, "name": "a.cu"}, "gfx1100")
    assert code.result["log"] == ""
    emulator.launch(code, "scale", [values, np.float32(2)], block=(32, 2), grid=3, dynamic_lds=256)

Arithmetic is exact, and an approximation such as v_exp_f32 gives the correctly rounded value, where
a GPU may be off in the last place. A NaN's sign and payload are the host's. Every instruction
completes at once, so a missing wait or cache flush goes unnoticed. Registers, LDS and scratch start
as garbage. Whatever the emulator does not know raises an error; see errors.py.

The emulator interprets the text of `kiln disasm`. To add an instruction, give it a row in
scalar.py, vector_integer.py, vector_float.py or memory_access.py, from AMD's ISA manuals.
"""

from emulator.code_object import CodeObject, build
from emulator.errors import EmulatorError, OutOfBounds, RanOffEnd, StepLimit, Trap, Unsupported
from emulator.workgroup import launch, probe_words

ARCHES = ["gfx942", "gfx1100"]

__all__ = [
    "ARCHES",
    "CodeObject",
    "EmulatorError",
    "OutOfBounds",
    "RanOffEnd",
    "StepLimit",
    "Trap",
    "Unsupported",
    "build",
    "launch",
    "probe_words",
]
