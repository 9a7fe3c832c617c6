# SPDX-License-Identifier: GPL-2.0-only
"""Run the selftests in guests, and judge them by their TAP.

With no PROGRAM, a guest runs what tools/ci/schedule.txt gives it.
"""

import argparse
import os
from functools import partial
from typing import Callable

from vm.cli import exit_with, install_packages
from vm.guests import DEFAULT, GUESTS

from . import guest_tests, host_tests, lint, report, schedule
from .tap import Result

# Those that take longest come first, so that none is left to run alone at the end.
CHECKED = ["arm64-debug", "arm64-6.12", "amd64-pmu", "ppc64le-6.12", "arm64-6.1", "amd64-6.1",
           "amd64-latest"]
GROUPS: dict[str, list[str]] = {"check": CHECKED, "all": [*CHECKED, *GUESTS], "none": []}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/ci/run-tests", description=__doc__)
    add = parser.add_argument
    add("--guest", action="append", choices=[*GUESTS, *GROUPS], metavar="NAME",
        help=f"a guest, or one of {', '.join(GROUPS)}; may be repeated (default: {DEFAULT})")
    add("--host", action="store_true", help="also run the tests that need no guest")
    add("--lint", action="store_true", help="also run the linters")
    add("--timeout", type=float, default=guest_tests.BOOT_TIMEOUT, metavar="SECONDS",
        help="when to call a boot hung")
    add("-j", "--jobs", type=int, default=max(2, len(os.sched_getaffinity(0)) // 2), metavar="N",
        help="how many guests run at a time")
    add("-v", "--verbose", action="store_true", help="show the TAP as it comes")
    add("programs", nargs="*", metavar="PROGRAM", help="a test program's name, or a pattern")
    return parser.parse_args()


def test_guest(name: str, options: argparse.Namespace) -> tuple[list[Result], list[str]]:
    results, notes = [], []
    for boot in schedule.boots(GUESTS[name], options.programs):
        more, summary = guest_tests.run(boot, options.timeout, options.verbose)
        results += more
        notes += summary
    return results, notes


def test_host(suite: Callable[[], list[Result]]) -> tuple[list[Result], list[str]]:
    return suite(), []


def main() -> int:
    options = parse()
    install_packages("vm", *(("tool", "check") if options.host or options.lint else ()))
    guests = [guest for name in options.guest or [DEFAULT] for guest in GROUPS.get(name, [name])]
    steps = [report.Step(name, partial(test_guest, name, options))
             for name in dict.fromkeys(guests)]
    others = lint.steps() if options.lint else []
    if options.host:
        others += [report.Step(name, partial(test_host, suite))
                   for name, suite in host_tests.SUITES.items()]
    # The first guest may have a kernel to build; the quick steps report meanwhile.
    return report.run(steps[:1] + others + steps[1:], max(1, options.jobs))


if __name__ == "__main__":
    exit_with(main)
