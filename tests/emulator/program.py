"""The instructions of a code object, each decoded to a Python function when it is first reached."""

from typing import NamedTuple

from emulator import lane_exchange, matrix, memory_access, packed, scalar, vector
from emulator.errors import EmulatorError, RanOffEnd
from emulator.instruction import Instruction

DECODERS = scalar.DECODERS | vector.DECODERS | packed.DECODERS
DECODERS |= lane_exchange.DECODERS | memory_access.DECODERS | matrix.DECODERS


class EndOf(NamedTuple):
    """Stands for the address after a function, since the next function may begin there."""

    symbol: str


def decode(text, lanes, address=None, target=None):
    """Gives a function that executes the instruction in a wave."""
    if " :: " in text:
        return vector.decode_dual(text, lanes)
    instruction = Instruction(text, lanes, address, target)
    execute = DECODERS.get(instruction.name, vector.decode)(instruction)
    instruction.check_all_taken()
    return execute


class Program:
    def __init__(self, functions, addresses, lanes):
        """Takes the functions that `kiln disasm --json` lists, and the address of each symbol."""
        self.addresses = addresses
        self.lanes = lanes
        self.functions = {function["symbol"]: function for function in functions}
        self.places = {
            addresses[function["symbol"]] + line["offset"]: (function, index)
            for function in functions
            for index, line in enumerate(function["instructions"])
        }
        self.decoded = {}

    def address_in(self, function, offset):
        symbol = function["symbol"]
        return self.addresses[symbol] + offset if offset < function["bytes"] else EndOf(symbol)

    def entry(self, symbol):
        """A kernel without instructions may be missing from the list of functions."""
        function = self.functions.get(symbol)
        return self.address_in(function, 0) if function else EndOf(symbol)

    def decode_at(self, address):
        """Gives the instruction's function, and the address of the instruction after it."""
        if isinstance(address, EndOf):
            raise RanOffEnd(f"a wave ran off the end of {address.symbol}")
        if address not in self.places:
            raise RanOffEnd(f"a wave jumped to {address:#x}, where there is no instruction")
        function, index = self.places[address]
        line, *rest = function["instructions"][index : index + 2]
        target = self.address_in(function, line["target"]) if "target" in line else None
        following = self.address_in(function, rest[0]["offset"] if rest else function["bytes"])
        self.decoded[address] = decode(line["text"], self.lanes, address, target), following
        return self.decoded[address]

    def describe(self, address):
        function, index = self.places[address]
        line = function["instructions"][index]
        return f"{function['symbol']}+{line['offset']:#x}: {line['text']}"

    def run(self, wave, most_steps):
        """Runs a wave until it ends, sleeps or reaches a barrier. Returns the number of steps."""
        try:
            for step in range(most_steps):
                address = wave.pc
                execute, wave.pc = self.decoded.get(address) or self.decode_at(address)
                execute(wave)
                if wave.at_barrier or wave.has_ended or wave.gives_way:
                    wave.gives_way = False
                    return step + 1
        except EmulatorError as error:
            if address not in self.places:
                raise
            raise type(error)(f"{error}, at {self.describe(address)}") from None
        return most_steps
