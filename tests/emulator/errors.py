"""The ways in which a launch fails. Each message names the instruction at which it did."""


class EmulatorError(Exception):
    pass


class Unsupported(EmulatorError):
    """The emulator does not know an instruction, an operand, a modifier or a mode."""


class OutOfBounds(EmulatorError):
    """An address lies outside the memory that the kernel may read or write."""


class RanOffEnd(EmulatorError):
    """A wave passed the last instruction of a function, or jumped to where there is none."""


class Trap(EmulatorError):
    """The kernel executed s_trap, as __trap() makes it."""


class StepLimit(EmulatorError):
    """A workgroup executed more instructions than the launch allowed."""
