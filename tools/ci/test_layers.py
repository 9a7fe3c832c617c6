# SPDX-License-Identifier: GPL-2.0-only
"""The layer check finds faults that are planted in a copy of the module, or in a small tree."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Iterator

from vm.cache import SOURCE

from . import layers


def planted_in_the_module(name: str, line: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        top = Path(shutil.copytree(SOURCE / "kmod", f"{folder}/kmod")).resolve()
        with open(top / name, "a") as file:
            print(line, file=file)
        return layers.check(layers.drawn("kmod"), top, [])


def compiled(calls: dict[str, str]) -> list[str]:
    """Each file has a function of its own name, which calls the one given."""
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder).resolve()
        for name, callee in calls.items():
            path = top / f"{name}.c"
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"void {callee}(void); void {path.stem}(void) {{ {callee}(); }}\n")
            subprocess.run(["cc", "-c", path.name], cwd=path.parent, check=True)
        return layers.check(["high/", "low/"], top, [top])


def circle(length: int) -> dict[str, str]:
    return {"high/top": "f0", **{f"low/f{n}": f"f{(n + 1) % length}" for n in range(length)}}


def cases() -> Iterator[tuple[str, list[str], list[str]]]:
    """Each is a name, what the check found, and what it should have."""
    yield "a downward include", planted_in_the_module("run/run.c", '#include "ring/lane.h"'), []
    for spelling in '"run/worker.h"', '"../run/worker.h"', "<run/worker.h>":
        yield (f"an upward include of {spelling}",
               planted_in_the_module("ring/lane.c", f"#include {spelling}")[:1],
               ["ring/lane.c includes run/worker.h, which is above it"])
    yield "a loose file", planted_in_the_module("loose.c", ""), ["loose.c is in no layer"]
    yield ("an upward call with no include", compiled({"high/up": "abort", "low/down": "up"}),
           ["low/down.c needs up from high/up.c, which is above it"])
    yield "a circle of four", compiled(circle(4)), []
    yield ("a circle of five", compiled(circle(5)),
           ["these 5 files use one another: low/f0.c low/f1.c low/f2.c low/f3.c low/f4.c"])
