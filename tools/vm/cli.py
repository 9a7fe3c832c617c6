# SPDX-License-Identifier: GPL-2.0-only
"""Build what is stale, boot a guest, load the module and run a command there.

The exit status is the command's, or 125 if the guest could not be built, hung,
or its kernel logged a warning. With no command, start a shell.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from typing import Callable, NoReturn

from . import job
from .cache import SOURCE, Failure, note
from .guests import DEFAULT, GUESTS
from .qemu import Machine

FAILED = 125
MAX_CPUS = 64


def cpu_count(text: str) -> int:
    if not text.isdigit() or not 1 <= int(text) <= MAX_CPUS:
        raise argparse.ArgumentTypeError(f"{text} is not a number from 1 to {MAX_CPUS}")
    return int(text)


def directory(text: str) -> Path:
    if not os.path.isdir(text):
        raise argparse.ArgumentTypeError(f"{text} is not a directory")
    return Path(text).resolve()


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"{text} is not NAME=VALUE")
    return name, value


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/vm/run", description=__doc__,
                                     epilog=f"guests: {' '.join(GUESTS)}")
    add = parser.add_argument
    add("--guest", choices=GUESTS, default=DEFAULT, metavar="NAME", help=f"default: {DEFAULT}")
    add("--cpus", type=cpu_count, metavar="N", help="default: 2, or 1 with --icount")
    add("--icount", action="store_true", help="make a guest nanosecond one instruction")
    add("--no-load", action="store_true", help="do not load the module; it is $PMUSAMPLE_KO")
    add("--dir", type=directory, default=".",
        help="the working directory, shared both ways (default: this one)")
    add("--selftests", action="store_true", help="also build them, as $PMUSAMPLE_SELFTESTS")
    add("--programs", action="store_true",
        help="put the trees of guest-trees.txt in /opt, as --selftests does")
    add("--timeout", type=float, metavar="SECONDS",
        help="when to call the guest hung (default: 600, or never on a terminal; 0 is never)")
    add("--tty", action="store_true", help="run the command on a terminal")
    add("--env", type=assignment, action="append", default=[], metavar="NAME=VALUE")
    add("--root", type=directory, metavar="DIR",
        help="boot this system's /usr and /etc instead, with no pmusample but its own")
    add("--memory", default=Machine.memory, metavar="SIZE", help=f"default: {Machine.memory}")
    add("--append", default="", metavar="TEXT", help="more for the kernel's command line")
    add("command", nargs=argparse.REMAINDER, metavar="-- COMMAND...")
    return parser.parse_args()


def run() -> int:
    options = parse()
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    terminal = options.tty or (not command and os.isatty(0))
    if options.timeout is None:
        options.timeout = 0 if terminal else 600
    machine = Machine(GUESTS[options.guest], options.cpus or (1 if options.icount else 2),
                      options.icount, options.memory, options.append)
    install_packages("vm")
    return job.run(job.Job(machine, command or ["bash"], options.dir, load=not options.no_load,
                           selftests=options.selftests, programs=options.programs,
                           timeout=options.timeout or None, terminal=terminal,
                           environment=dict(options.env), root=options.root),
                   stdin=None if terminal or os.isatty(0) else 0)


def install_packages(*groups: str) -> None:
    if subprocess.run([SOURCE / "tools/ci/setup", *groups], stdin=subprocess.DEVNULL).returncode:
        raise Failure("the host lacks packages that it needs")


def exit_with(main: Callable[[], int]) -> NoReturn:
    """The end of every program here: an expected error is a message, not a traceback."""
    try:
        sys.exit(main())
    except Failure as failure:
        note(str(failure))
        sys.exit(FAILED)
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    exit_with(run)
