# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of Python's frames share."""

import ast
import os
import shutil

from clitest import SOURCE, equal, pmusample
from naming import samples

POINTS = ("-e", "syscalls:sys_enter_getppid", "-c", 1)


def scene(name, *arguments):
    """Python's arguments for a scene. A container sees the test's folder, and not the source."""
    shutil.copy(f"{SOURCE}/selftests/workloads/snakes.py", ".")
    return ["-S", os.path.abspath("snakes.py"), name, *arguments]


def python_frames(sample):
    return [[frame["sym"], frame["source"], frame["line"]] for frame in sample["ustack"] or []
            if frame.get("lang") == "python"]


def check_points(*command):
    """Each sample has the stack that the program reported just before it."""
    said = pmusample("record", *POINTS, "--", *command).stdout.splitlines()
    found = [sample for sample in samples() if sample["comm"] not in ("sh", "unshare", "mount")]
    equal([python_frames(sample)[1:] for sample in found], [*map(ast.literal_eval, said)])
    equal({(python_frames(sample)[0][0], sample["ustack_end"]) for sample in found},
          {("point", "end")})
    return found


def check_version(*python):
    check_points(*python, *scene("points"))
    check_points(*python, *scene("reborn"))
