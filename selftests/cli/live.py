#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Names are taken while a program lives, and taking them harms nobody."""

import glob
import os
import shutil
import struct
import subprocess
import time

from clitest import (contains, defer, equal, main, pmusample, read, run, spawn, test, wait_for,
                     workload)
from naming import CLOCK, end, record, samples, server, start_recording, work

ALPHA, OMEGA, SHIFTY = workload("named-alpha"), workload("named-omega"), workload("shifty")


def names_in(found, path):
    return {sample["sym"] for sample in found if path in (sample["file"] or "")}


def require_named(found, path, name):
    seen = names_in(found, path)
    assert name in seen and "omega" not in seen - {name}, seen


def helpers(name):
    return run("pgrep", "-x", name, status=None).stdout.split()


def await_idle_helpers():
    """An offer lasts a second, and an emulated machine's first files can take longer than that."""
    def is_idle():
        return helpers("pmusample-parse") and not any(
            run("pgrep", "-r", "R,D", "pmusample-", status=None).stdout for _ in range(5))
    wait_for(is_idle, "the recorder's helpers")


def record_warm(rehearsal, script):
    """The script's samples. The files that the rehearsal runs are taken before it begins."""
    finish = start_recording("-s", "none", "-p", os.getpid())
    run("sh", "-c", rehearsal)
    await_idle_helpers()
    run("sh", "-c", script)
    return finish()


@test
def a_program_that_is_gone_has_its_own_names():
    ends = {"deleted": "rm deleted", "replaced": f"cp {OMEGA} new; mv new replaced",
            "overwritten": f"cat {OMEGA} >overwritten"}
    for name in ends:
        shutil.copy(ALPHA, name)
    os.mkdir("inside")
    found = record_warm("for tool in rm cp mv cat unshare mount; do $tool --version; done", "".join(
        f"./{name} spin 300; {command}; " for name, command in ends.items()) +
        f"unshare -mpf sh -c 'mount -t tmpfs x inside; cp {ALPHA} inside/brief; "
        "exec inside/brief spin 50'")
    for name in *ends, "inside/brief":
        require_named(found, f"/{name}", "alpha")


@test
def drain_and_top_take_names_too():
    script = f"cp {ALPHA} app; ./app spin 200; rm app"
    rehearsal = "cp --version; rm --version"
    pmusample("action", 1, "-S", "live", "-s", "none")
    defer(pmusample, "reset", "-S", "live")
    pmusample("trigger", "timer", "-S", "live", "-c", "4ms", "--action", 1)
    pmusample("start", "-S", "live")
    drain = spawn("pmusample", "drain", "-q", "-S", "live", "-o", "x.pms")
    await_idle_helpers()
    run("sh", "-c", rehearsal)
    await_idle_helpers()
    run("sh", "-c", script)
    pmusample("stop", "-S", "live")
    equal(drain.wait(), 0)
    require_named(samples("x.pms"), "/app", "alpha")
    top = spawn("pmusample", "top", "--plain", "-I", "600s", "-n", 0, "-e", "cpu-clock",
                "-c", "4ms", stdout=subprocess.PIPE, text=True)
    await_idle_helpers()
    run("sh", "-c", rehearsal)
    await_idle_helpers()
    run("sh", "-c", script)
    top.terminate()
    contains(top.communicate()[0], "alpha")
    equal(top.returncode, 0)


def address_of(data, name):
    """A function's address, from the first section of symbols in an ELF file."""
    table, count = struct.unpack_from("<Q12xH", data, 40)
    sections = [struct.unpack_from("<4xI16xQQI", data, table + 64 * i) for i in range(count)]
    _, start, size, link = next(section for section in sections if section[0] == 2)
    return next(address for at, address in struct.iter_unpack("<I4xQ8x", data[start:start + size])
                if data.startswith(name.encode() + b"\0", sections[link][1] + at))


@test
def a_library_in_memory_or_in_an_archive_has_names():
    libraries = [workload(f"plugin-{kind}.so") for kind in ("sha1", "none")]
    steps = [step for library in libraries for step in (f"load={library}", "run=40")]
    with open("app.zip", "wb") as archive:
        for library, name in zip(libraries, ("in_first__", "in_second_")):
            with open(library, "rb") as file:
                data = file.read().replace(b"in_library", name.encode())
            archive.write(b"PK".ljust(65536 - archive.tell() % 65536, b"."))
            steps += [f"at={archive.tell() + address_of(data, name)}", "archive=app.zip", "run=40"]
            archive.write(data)
    found = record_warm(f"{SHIFTY}; rm -f nothing", f"{SHIFTY} {' '.join(steps)}; rm app.zip")
    equal(names_in(found, "app.zip"), {"in_first__", "in_second_"})
    equal(len({int(sample["ip"], 16) // 4096 for sample in found
               if sample["sym"] == "in_library"}), 2)


@test
def a_file_system_is_not_kept_busy():
    os.mkdir("mount")
    run("mount", "-t", "tmpfs", "x", "mount")
    shutil.copy(ALPHA, "mount/app")
    finish = start_recording("-s", "none", "-a")
    run("mount/app", "spin", 50)
    began = time.monotonic()
    wait_for(lambda: not run("umount", "mount", status=None).returncode)
    print(f"# unmounted after {time.monotonic() - began:.2f} s")
    require_named(finish(), "mount/app", "alpha")


@test
def files_are_parsed_without_privilege_and_a_crash_costs_no_other_file():
    running = server(ALPHA)
    finish = start_recording("-s", "none", "-a")
    parsers = wait_for(lambda: [pid for pid in helpers("pmusample-parse")
                                if "NoNewPrivs:\t1" in read(f"/proc/{pid}/status")])
    for pid in parsers:
        wait_for(lambda: "CapPrm:\t" + "0" * 16 in read(f"/proc/{pid}/status"))
        contains(read(f"/proc/{pid}/status"), "Uid:" + "\t65534" * 4, "Groups:\t \n")
        os.kill(int(pid), 11)
    shutil.copy(OMEGA, "later")
    run("sh", "-c", "cp later first; ./first spin 10; rm -f nothing")
    await_idle_helpers()
    run("sh", "-c", "./later spin 100; rm later")
    work(running)
    found = finish()
    end(running)
    require_named(found, ALPHA, "alpha")
    require_named(found, "/later", "omega")


def mount_fuse(folder, *how):
    os.mkdir(folder)
    run("modprobe", "fuse", status=None)
    defer(run, "umount", "-l", os.path.abspath(folder))
    spawn(workload("stallfs"), folder, ALPHA, *how, stdout=subprocess.PIPE).stdout.read(1)


def rotating(*arguments, **options):
    return spawn("pmusample", "record", "-q", *CLOCK, "-s", "none", "--rotate", "0.5", "-o", "x",
                 *arguments, **options)


@test
def a_file_system_that_serves_only_root_gives_names():
    mount_fuse("private")
    require_named(record("-s", "none", "private/app", "spin", 100), "/app", "alpha")


@test
def a_hung_file_system_holds_nothing_up():
    mount_fuse("hung", "stall")
    running, other = server("hung/app"), server(OMEGA)
    recorder = rotating("-p", f"{running.pid},{other.pid}", stderr=subprocess.PIPE, text=True)
    wait_for(lambda: (work(running), work(other), len(glob.glob("x.*Z")) >= 3)[-1])
    recorder.terminate()
    contains(recorder.communicate()[1], "hung/app: its file system does not answer")
    equal((recorder.returncode, glob.glob("*.part")), (0, []))
    found = [sample for path in glob.glob("x.*Z") for sample in samples(path)]
    require_named(found, OMEGA, "omega")


@test
def the_spool_keeps_only_what_is_mapped_and_is_removed():
    def copies():
        return [path for path in glob.glob("spool/*/*") if f"-{size:x}-" in path]

    os.mkdir("spool")
    size = os.path.getsize(shutil.copy(ALPHA, "stays"))
    running = server("./stays")
    recorder = rotating("-p", f"{running.pid},{os.getpid()}", env={**os.environ, "TMPDIR": "spool"})
    wait_for(lambda: len(copies()) == 1)
    os.unlink("stays")
    run(os.path.abspath(shutil.copy(ALPHA, "goes")), "spin", 10)
    wait_for(lambda: len(copies()) == 2)
    # A process that has ended leaves the census only when the records of others pass through.
    wait_for(lambda: run("true") and len(copies()) == 1)
    work(running)
    end(running)
    recorder.terminate()
    equal((recorder.wait(), os.listdir("spool")), (0, []))
    require_named([sample for path in sorted(glob.glob("x.*Z"))[-3:] for sample in samples(path)],
                  "/stays", "alpha")


main()
