#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""The file that export writes: its mode, and what a failure leaves of an earlier one."""

import fcntl
import os
import resource
import signal

from viewlib import export, save, simple
from clitest import contains, equal, main, read, test, write


def mode(path):
    return os.stat(path).st_mode & 0o777


@test
def an_export_is_as_private_as_its_trace():
    os.umask(0o022)
    os.environ.pop("SUDO_UID", None)
    save(simple())
    for name, trace_mode in ("private.svg", 0o600), ("public.svg", 0o644):
        os.chmod("pmusample.pms", trace_mode)
        export("svg", "-o", name)
        equal(mode(name), trace_mode)
    os.chmod("private.svg", 0o640)
    os.symlink("private.svg", "link")
    export("folded", "-o", "link")
    equal((mode("private.svg"), read("private.svg")), (0o640, export("folded").stdout))


@test
def a_failure_part_way_leaves_the_earlier_file_and_no_other():
    def limit(handling):
        signal.signal(signal.SIGXFSZ, handling)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))

    save(simple())
    write("out", "precious")
    before = sorted(os.listdir())
    for form in "perf", "folded", "pprof", "svg":
        result = export(form, "-o", "out", status=1, preexec_fn=lambda: limit(signal.SIG_IGN))
        contains(result.stderr, "out: File too large")
    export("svg", "-o", "out", status=-signal.SIGXFSZ, preexec_fn=lambda: limit(signal.SIG_DFL))
    export("perf", "-o", "out", "--to-mark", 1, status=1)
    equal((read("out"), sorted(os.listdir())), ("precious", before))


@test
def a_file_that_another_run_writes_is_refused():
    save(simple())
    write("out", "being written")
    with open("out") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        contains(export("svg", "-o", "out", status=1).stderr, "another run is still writing out")
    equal(read("out"), "being written")


main()
