# SPDX-License-Identifier: GPL-2.0-only
"""Print the share of the module's lines that ran, over the debug guest's runs of this build."""

import argparse
import json
import os
import shutil
from collections import defaultdict
from pathlib import Path

from vm import build, job
from vm.cache import Failure, call
from vm.cli import exit_with
from vm.guests import GUESTS

GUEST = GUESTS["arm64-debug"]
TARGET = 90


def executions() -> dict[str, dict[int, int]]:
    """How often each line of each of the module's files ran."""
    module = build.module(GUEST)
    objects, named = module.parent, build.kbuild_path(module.parent)
    runs = [run for run in job.coverage_folder(GUEST).glob("*")
            if run.stat().st_mtime > module.stat().st_mtime]
    if not runs:
        raise Failure(f"this build of the module has not run on {GUEST.name} (try make coverage)")
    counts: dict[str, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for run in runs:
        folder = run / named.relative_to("/")
        data = list(folder.glob("kmod/**/*.gcda"))
        for file in data:
            notes = file.with_suffix(".gcno")
            shutil.copy(objects / notes.relative_to(folder), notes)
        text = call([f"{GUEST.arch.cross_compile}gcov", "--json-format", "--stdout", *data])
        for unit in map(json.loads, text.splitlines()):
            for source in unit["files"]:
                path = Path(os.path.normpath(source["file"]))
                if path.is_relative_to(named):
                    for line in source["lines"]:
                        counts[str(path.relative_to(named))][line["line_number"]] += line["count"]
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/ci/coverage", description=__doc__)
    parser.add_argument("--missed", action="store_true", help="list the lines that never ran")
    options = parser.parse_args()
    ran = total = 0
    for name, lines in sorted(executions().items()):
        missed = sorted(number for number, count in lines.items() if not count)
        print(f"{name:32} {len(lines) - len(missed):5} of {len(lines):5}",
              *(missed if options.missed else ()))
        ran += len(lines) - len(missed)
        total += len(lines)
    met = 100 * ran >= TARGET * total
    print(f"{ran} of {total} lines, {100 * ran / total:.1f}%; at least {TARGET}%:",
          "met" if met else "missed")
    return not met


if __name__ == "__main__":
    exit_with(main)
