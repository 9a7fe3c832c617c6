# SPDX-License-Identifier: GPL-2.0-only
"""The file of record, drain and dump: what is reported as written exists under that name."""

import os
import shutil
import subprocess
from pathlib import Path

from clitest import contains, defer, equal, main, run, spawn, test, wait_for, write
from traces import new_trace


class Run:
    """A writer whose stream, unlike any other's, comes in two parts."""

    count = 0

    def __init__(self, *names):
        Run.count += 1
        trace = new_trace()
        trace.sample(Run.count, [0x1000])
        trace.summary()
        self.stream = b"".join(trace.records)
        self.process = spawn("helper_sink", *names, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                             stderr=subprocess.PIPE, bufsize=0)
        equal(self.process.stdout.readline(), b"open\n")
        self.sent = 0

    def begin(self, name):
        self.sent = len(self.stream) - 8
        self.process.stdin.write(self.stream[:self.sent])
        wait_for(lambda: os.path.exists(name) and
                 Path(name).read_bytes() == self.stream[:self.sent])
        return self

    def finish(self):
        """Returns the name that it reports, which must hold its stream."""
        name, self.messages = map(bytes.decode, self.process.communicate(self.stream[self.sent:]))
        assert self.process.returncode == 0, self.messages
        equal(Path(name.strip()).read_bytes(), self.stream)
        return name.strip()


@test
def a_file_that_is_being_written_is_not_pushed_out():
    write("x", "earlier")
    os.symlink("x", "link")
    first = Run("x").begin("x")
    for name in "x", "./x", "link":
        contains(run("helper_sink", name, status=1).stderr, "another run is still writing", "-o")
    equal((first.finish(), first.messages), ("x", ""))
    equal((sorted(os.listdir()), Path("x.old").read_text()), (["link", "x", "x.old"], "earlier"))
    equal(Run("x").finish(), "x")
    equal(Path("x.old").read_bytes(), first.stream)


@test
def runs_that_start_together_each_keep_a_file():
    first, second, third = Run("x"), Run("x"), Run("x")
    first.begin("x")
    names = [second.finish(), third.finish(), first.finish()]
    equal((sorted(names), names[2]), (sorted(os.listdir()), "x"))
    contains(second.messages, "another run is writing it", names[0])


@test
def a_file_that_is_moved_is_reported_by_its_new_name():
    writer = Run("x").begin("x")
    os.rename("x", "y")
    equal((writer.finish(), os.listdir()), (os.path.abspath("y"), ["y"]))
    contains(writer.messages, "x was moved")


@test
def a_file_that_is_removed_is_saved_again():
    writer = Run("x").begin("x")
    os.unlink("x")
    equal((writer.finish(), os.stat("x").st_mode & 0o777), ("x", 0o600))
    contains(writer.messages, "x was removed")

    writer = Run("x.old").begin("x.old")
    Run("x").finish()
    earlier = Path("x.old").read_bytes()
    assert writer.finish().startswith("x.old.")
    equal(Path("x.old").read_bytes(), earlier)

    name = f"pmusample-test.{os.getpid()}.pms"
    os.mkdir("build")
    writer = Run(f"build/{name}").begin(f"build/{name}")
    shutil.rmtree("build")
    defer(Path("/var/tmp", name).unlink, True)
    equal(writer.finish(), f"/var/tmp/{name}")


@test
def a_rotated_file_has_its_name_before_it_is_reported():
    writer = Run("x.part", "x").begin("x.part")
    os.unlink("x.part")
    equal((writer.finish(), os.listdir()), ("x", ["x"]))
    contains(run("helper_sink", "x.part", "x", input=writer.stream, encoding=None, status=1).stderr,
             b"cannot rename x.part to x")
    equal(sorted(os.listdir()), ["x", "x.part"])


@test
def an_earlier_file_that_cannot_be_backed_up_stays():
    write("x", "earlier")
    os.mkdir("x.old")
    writer = Run("x")
    assert writer.finish() != "x"
    equal(Path("x").read_text(), "earlier")
    contains(writer.messages, "cannot be renamed")


main()
