# SPDX-License-Identifier: GPL-2.0-only
"""Check that each folder uses only those below it in the drawing of architecture.md.

A file uses another if it includes it, or if its object needs a symbol of the other's.
"""

import re
from pathlib import Path
from typing import Iterable, Iterator, NamedTuple, Sequence

from vm.cache import SOURCE, call

DRAWING = SOURCE / "Documentation/architecture.md"
LARGEST_CIRCLE = 4


class Use(NamedTuple):
    """The files are named from the tree's top."""
    user: str
    used: str
    how: str


def drawn(tree: str) -> list[str]:
    """A tree's layers from the top down. The drawing is a block that starts with its name."""
    block = DRAWING.read_text().partition(f"\n    {tree}/\n")[2].partition("\n\n")[0]
    return re.findall(r"^ {6}(\S+)", block, re.MULTILINE)


def sources(top: Path) -> list[str]:
    return sorted(str(path.relative_to(top)) for path in top.rglob("*.[ch]"))


def includes(top: Path) -> Iterator[Use]:
    for name in sources(top):
        for header in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', (top / name).read_text(),
                                 re.MULTILINE):
            for path in (top / name).parent / header, top / header:
                if path.is_file() and path.resolve().is_relative_to(top):
                    yield Use(name, str(path.resolve().relative_to(top)), "includes")
                    break


def references(top: Path, objects: Path) -> Iterator[Use]:
    """For the files that were compiled: the other architectures' have no object."""
    built = {name.removesuffix(".c") + ".o": name for name in sources(top) if name.endswith(".c")}
    listing = call(["nm", "--portability", "--print-file-name", "--extern-only",
                    *(name for name in built if (objects / name).exists())], cwd=objects)
    symbols = re.findall(r"^(\S+): (\S+) (\w)", listing, re.MULTILINE)
    homes = {symbol: built[file] for file, symbol, kind in symbols if kind != "U"}
    for file, symbol, kind in symbols:
        if kind == "U" and symbol in homes:
            yield Use(built[file], homes[symbol], f"needs {symbol} from")


def circles(uses: Iterable[Use]) -> set[frozenset[str]]:
    """The groups of files that all reach one another."""
    reach: dict[str, set[str]] = {}
    for use in uses:
        reach.setdefault(use.user, set()).add(use.used)
    for middle, beyond in reach.items():
        for reached in reach.values():
            if middle in reached:
                reached |= beyond
    return {frozenset(other for other in reached if name in reach.get(other, ()))
            for name, reached in reach.items()}


def faults(layers: Sequence[str], files: Sequence[str], uses: Sequence[Use]) -> list[str]:
    level = {name: number for name in files for number, layer in enumerate(layers)
             if name.startswith(layer)}
    found = [f"{name} is in no layer" for name in files if name not in level]
    found += [f"the layer {layer} is empty" for number, layer in enumerate(layers)
              if number not in level.values()]
    if found:
        return found
    found += [f"{use.user} {use.how} {use.used}, which is above it" for use in uses
              if level[use.used] < level[use.user]]
    return found + [f"these {len(circle)} files use one another: {' '.join(sorted(circle))}"
                    for circle in circles(uses) if len(circle) > LARGEST_CIRCLE]


def check(layers: Sequence[str], top: Path, objects: Iterable[Path]) -> list[str]:
    uses = {*includes(top), *(use for folder in objects for use in references(top, folder))}
    return faults(layers, sources(top), sorted(uses))
