"""The file of nvcc's result types.

A paragraph starts with the names of functions that behave alike. Each indented line then gives a
result type and, between bars, the lists of argument types for which nvcc gives it.
"""

import textwrap
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).parent
TABLE = HERE / "nvcc.txt"
INDENT = "    "


def expression(name, types):
    return f"{name}({', '.join(f'value<{each}>()' for each in types)})"


def write(heading, facts):
    """`facts` has a result type for each pair of a name and its argument types."""
    by_name = defaultdict(lambda: defaultdict(list))
    for (name, types), result in sorted(facts.items()):
        by_name[name][result].append(", ".join(types))
    alike = defaultdict(list)
    for name, results in by_name.items():
        lines = [f"{INDENT}{result}: {' | '.join(lists)}" for result, lists in results.items()]
        alike["\n".join(line.rstrip() for line in lines)].append(name)
    paragraphs = [
        textwrap.fill(" ".join(names), 100, break_long_words=False) + "\n" + lines
        for lines, names in alike.items()
    ]
    TABLE.write_text("\n\n".join([f"# {heading}", *paragraphs]) + "\n")


def read():
    """Yields each name with a list of argument types, and the result type."""
    for paragraph in TABLE.read_text().strip().split("\n\n")[1:]:
        names, *lines = paragraph.split("\n" + INDENT)
        for line in lines:
            result, _, lists = f"{line} ".partition(": ")
            for name in names.split():
                for types in lists.split("|"):
                    yield name, [each.strip() for each in types.split(",") if each.strip()], result
