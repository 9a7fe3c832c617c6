#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""A recording that stays on: its bound on the disk, its command for each file, and its names."""

import glob
import json
import os
import shutil
from pathlib import Path

from clitest import (contains, defer, equal, main, of_type, pmusample, read, run, script, spawn,
                     test, wait_for, write)
from naming import names, samples
from sessions import BUSY, background, finish, refused

QUICK = "-e", "timer", "-F", 10, "--raw", "-s", "none", "--rotate", 0.2
BULKY = "-e", "timer", "-F", 500, "--raw", "--call-graph", "fp", "-m", "32K", "-a"


def finished(base="x"):
    return sorted(glob.glob(f"{glob.escape(base)}.*Z"))


def size_on_disk():
    def size(path):
        try:
            return os.path.getsize(path)
        except FileNotFoundError:
            return 0

    return sum(map(size, glob.glob("x.[29]*[Zt]")))


@test
def the_size_is_bounded_across_restarts_and_only_the_series_loses_files():
    others = ["x", "x.old", "xy.20200101T000000.000000Z", "x.20200101T000000.000000Z.gz"]
    for name in [*others, "x.20200102T000000.000000Z.part", "x.99990101T000000.000000Z"]:
        Path(name).write_bytes(bytes(300 << 10))
    seen, sizes = set(), []
    for wanted in 7, 12:
        record = background("record", *BULKY, "--rotate", 600, "--keep-size", "768K", "-o", "x")
        wait_for(lambda: sizes.append(size_on_disk()) or seen.update(finished()) or
                 len(seen) >= wanted)
        record.kill()
        record.wait()
    assert 500 << 10 < max(sizes) <= 768 << 10, sizes
    equal((glob.glob("x.2020*[Zt]") + glob.glob("x.9*"), [*filter(os.path.exists, others)]),
          ([], others))
    equal({script(path)[-1]["complete"] for path in finished()}, {True})


@test
def a_full_disk_loses_no_finished_file():
    os.mkdir("disk")
    run("mount", "-t", "tmpfs", "-o", "size=512k", "none", "disk")
    defer(run, "umount", "-l", "disk")
    command = "record", *BULKY, "--rotate", 0.3, "--keep-size", "1G", "-o", "disk/x"
    contains(pmusample(*command, status=1).stderr, "No space left on device")
    before = finished("disk/x")
    for _ in range(2):
        contains(pmusample(*command, status=1).stderr, "No space left on device")
    assert before and set(before) <= set(finished("disk/x"))
    assert json.loads(pmusample("report", "--json", "disk").stdout)["complete"]


@test
def the_command_gets_each_file_as_an_argument():
    base = "-$(touch hit) 'a\""
    write("a hook", '#!/bin/sh\ntest -s "$1" && printf "%s\\n" "$1" >>got')
    os.chmod("a hook", 0o755)
    for command in "./a hook", "sh 'a hook' \n":
        pmusample("record", *QUICK, "-d", 0.7, "-o", base, "--on-rotate", command)
    equal(read("got").splitlines(), [f"./{path}" for path in finished(base)])
    assert len(finished(base)) >= 4 and not os.path.exists("hit")
    refused(2, ["record", "--on-rotate", "true"], "--on-rotate needs --rotate")
    refused(2, ["record", *QUICK, "--on-rotate", "true; "], "cannot end in ';'")
    refused(2, ["record", "--keep-size", "1G"], "--keep-size needs --rotate")


@test
def keep_removes_no_file_before_the_command_has_had_it():
    write("hook", 'sleep 1; test -s "$1" && echo "$1" >>got')
    said = pmusample("record", *QUICK, "-d", 0.9, "--keep", 1, "-o", "x", "--on-rotate", "sh hook")
    wait_for(lambda: len(finished()) == 1 and finished()[0] in read("got"))
    assert len(read("got").split()) >= 2 and "--on-rotate failed" not in said.stderr, said
    assert "removed before" not in said.stderr, said


@test
def a_slow_or_failing_command_is_reported_and_stalls_nothing():
    with open("said", "w") as said:
        record = spawn("pmusample", "record", *QUICK, "-o", "x", "--on-rotate",
                       "until test -e go; do sleep 0.1; done; ! test -e", stderr=said)
    defer(write, "go", "")
    wait_for(lambda: len(finished()) >= 5 and "is slow" in read("said"))
    write("go", "")
    record.terminate()
    equal(record.wait(), 0)
    wait_for(lambda: read("said").count("exit status 1") == len(finished()))
    contains(read("said"), f"failed for {finished()[-1]}: ", f"it is still at {finished()[0]},")


@test
def later_files_have_the_names_that_the_first_has_looked_up():
    def change_modules():
        run("modprobe", "loop")
        defer(run, "rmmod", "loop")

    shutil.copy(BUSY, "busy")
    programs = spawn("./busy", 10**6), spawn("dd", "if=/dev/urandom", "of=/dev/null", "bs=64K")
    record = background("record", "-e", "cpu-clock", "-F", 50, "--rotate", 0.5, "-o", "x", "-p",
                        ",".join(str(program.pid) for program in programs))
    for count, change in (3, change_modules), (6, record.terminate):
        wait_for(lambda: len(finished()) >= count)
        change()
    finish(record)
    os.unlink("busy")
    for path in finished()[1:6]:
        found = samples(path, "--symfs", ".")
        assert all(all(names(sample, "kstack")) for sample in found), path
        contains({name for sample in found for name in names(sample) + names(sample, "kstack")},
                 "main", "__libc_start_main", "vfs_read")
        assert any(frame.get("function_start") for sample in found for frame in sample["ustack"])
    table, = json.loads(pmusample("report", "--json", "-s", "thread", "x").stdout)["tables"]
    equal((len(table["rows"]), table["samples"]),
          (2, sum(len(of_type(script(path), "sample")) for path in finished())))


main()
