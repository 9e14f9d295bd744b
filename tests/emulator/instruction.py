"""One line of disassembly, taken apart."""

import re

from emulator.errors import Unsupported

ENCODING_SUFFIX = re.compile(r"(_e32|_e64)?(_sdwa|_dpp)?$")
# A word ends at a comma or a space, unless that is within brackets.
WORD = re.compile(r"(?:\([^)]*\)|\[[^]]*\]|[^ ,])+")


class Instruction:
    """A decoder takes the modifiers that it understands, and any that are left are an error.

    `address` is where the instruction lies, and `target` is where it branches to.
    """

    def __init__(self, text, lanes, address=None, target=None):
        self.text = text
        self.lanes = lanes
        self.address = address
        self.target = target
        self.mnemonic, *words = WORD.findall(text)
        self.name = ENCODING_SUFFIX.sub("", self.mnemonic, count=1)
        operand_count = WORD.sub("", text).count(",") + 1
        self.operands = words[:operand_count]
        self.modifiers = dict(word.partition(":")[::2] for word in words[operand_count:])

    @property
    def is_rdna(self):
        """Of the two families, only RDNA has 32-lane waves."""
        return self.lanes == 32

    def take_flag(self, name):
        return self.modifiers.pop(name, None) is not None

    def take_text(self, name):
        return self.modifiers.pop(name, None)

    def take_number(self, name, default=0):
        return int(self.modifiers.pop(name), 0) if name in self.modifiers else default

    def take_list(self, name, default=None):
        if name not in self.modifiers:
            return default
        return [int(item) for item in self.modifiers.pop(name).strip("[]").split(",")]

    def check_all_taken(self):
        if self.modifiers:
            raise Unsupported(f"unknown modifier {', '.join(self.modifiers)}")


def by_name(rows):
    """Expands a table whose keys list several names, as CDNA and RDNA often differ in those."""
    return {name: row for names, row in rows.items() for name in names.split()}
