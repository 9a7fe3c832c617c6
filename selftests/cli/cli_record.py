#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""record: what it follows, how it ends, and the files that it leaves."""

import fcntl
import glob
import os
import pty
import re
import shutil
import signal
import struct
import subprocess
import time

from clitest import (contains, defer, equal, has, main, needs, of_type, pmusample, read, run,
                     spawn, test, wait_for, write)
from sessions import (BUSY, EVENT, SETTLING, background, balanced, finish, private_sessions,
                      refused, size_of, unnamed)

# Few samples and no names: an emulator is slow to read either.
QUICK = ("-c", "5M", "--raw")
IOC_MARK = (4 << 29 if has("powerpc") else 1 << 30) | 16 << 16 | 0xBD03
MARK_ALL = 1


@test
def the_defaults_follow_a_command_and_its_children():
    spawn(shutil.copy(BUSY, "./bystander"))
    write("pmusample.pms", "earlier")
    result = pmusample("record", "dash", "-c", f"{BUSY} {SETTLING}; echo done; exit 3", status=3)
    equal(result.stdout, "done\n")
    samples = balanced("pmusample.pms")[0]
    contains(result.stderr, f"wrote {len(samples):,} samples")
    equal("using cpu-clock" in result.stderr, not has("pmu"))
    equal({sample["trigger"] for sample in samples}, {EVENT})
    # Within its exec, the command has yet to lose the name of the tool.
    equal({sample["comm"] for sample in samples} - {"dash", "pmusample"}, {"busy"})
    assert all({"thread", "task", "kstack", "ustack"} <= set(sample) for sample in samples)
    assert any(frame["sym"] == "busy_loop" for sample in samples
               for frame in sample["ustack"] or [])
    equal(sorted(os.listdir()), ["bystander", "pmusample.pms", "pmusample.pms.old"])
    equal(read("pmusample.pms.old"), "earlier")
    equal(os.stat("pmusample.pms").st_mode & 0o777, 0o600)


@test
def a_stock_program_is_sampled_by_the_nmis_of_cycles():
    needs("pmu", "nmi")
    write("words", " ".join(str(number * number) for number in range(30000)))
    pmusample("record", "--", "xz", "-k", "words")
    samples = balanced("pmusample.pms")[0]
    equal({(sample["trigger"], *sample["flags"]) for sample in samples}, {("cycles", "nmi")})
    assert any("liblzma" in (sample["file"] or "") for sample in samples)


@test
def the_last_wall_pass_is_drained_to_its_end():
    sleepers = spawn(BUSY, "-t", 1000)
    wait_for(lambda: len(os.listdir(f"/proc/{sleepers.pid}/task")) > 1000)
    # The stop comes during the first pass. If it is late, a long period keeps the samples few.
    pmusample("record", "-e", "wall", "-c", "200ms", "-m", "16K", "--raw", "-p", sleepers.pid,
              "-d", "210ms")
    samples, summary = balanced("pmusample.pms")
    equal((summary["lost"], len({sample["tid"] for sample in samples})), (0, 1001))


@test
def a_command_that_cannot_run_leaves_earlier_files_alone():
    write("pmusample.pms", "earlier")
    refused(127, "record no-such-command", "no-such-command", "not found")
    refused(126, "record /etc/passwd", "/etc/passwd", "Permission denied")
    refused(125, "record -o no/such/file touch ran", "no/such/file", "No such file")
    refused(125, "record -e cyles touch ran", "cyles", "did you mean cycles?")
    equal((os.listdir(), read("pmusample.pms")), (["pmusample.pms"], "earlier"))
    pmusample("record", *QUICK, "sh", "-c", "kill -USR1 $$", status=128 + signal.SIGUSR1)


@test
def a_duration_or_the_last_target_ends_the_run():
    pmusample("record", *QUICK, "-d", "200ms", "-o", "timed.pms", BUSY)
    balanced("timed.pms")
    for option in "-p", "-t":
        busy = spawn(BUSY)
        record = background("record", *QUICK, option, busy.pid, "-o", option[1])
        wait_for(lambda: size_of(option[1]) > 6000)
        busy.kill()
        busy.wait()
        finish(record)
        equal({sample["tid"] for sample in balanced(option[1])[0]}, {busy.pid})


@test
def a_cgroup_is_named_by_its_folder():
    folder = "/sys/fs/cgroup/pmusample test"
    os.mkdir(folder)
    defer(os.rmdir, folder)
    spawn("sh", "-c", "while :; do :; done")
    busy = spawn(BUSY)
    write(f"{folder}/cgroup.procs", busy.pid)
    pmusample("record", *QUICK, "-G", folder, "-s", "none", "-o", "x.pms", BUSY, 100)
    equal({sample["pid"] for sample in balanced("x.pms")[0]}, {busy.pid})


@test
def a_terminal_gets_a_live_line_and_ctrl_c_finishes_the_file():
    pid, terminal = pty.fork()
    if not pid:
        os.execvp("pmusample", ["pmusample", "record", *QUICK, "-o", "x.pms", BUSY])
    defer(os.close, terminal)
    screen, counts = b"", set()
    while len(counts) < 2:
        screen += os.read(terminal, 4096)
        counts = set(re.findall(rb"\r[\d.]+ s: ([\d,]+) samples, [\d,]+ lost, [\d.]+ \w*B", screen))
    os.write(terminal, b"\x03")
    while b"x.pms (" not in screen:
        screen += os.read(terminal, 4096)
    equal(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), 128 + signal.SIGINT)
    samples = balanced("x.pms")[0]
    assert max(int(count.replace(b",", b"")) for count in counts) <= len(samples)
    contains(screen, b"\r\x1b[Kpmusample: wrote")


@test
def standard_output_carries_only_the_trace():
    result = pmusample("record", "-q", "-z", *QUICK, "-o", "-", "sh", "-c",
                       f"echo hello; {BUSY} 50", encoding=None)
    contains(result.stderr, b"hello\n")
    equal(result.stdout[:4], b"\x28\xb5\x2f\xfd")
    with open("x.pms", "wb") as file:
        file.write(result.stdout)
    assert balanced("x.pms")[0]
    record = background("record", "-e", "timer", "-o", "-", BUSY, stdout=subprocess.PIPE)
    record.stdout.close()
    equal(finish(record), "")


@test
def a_killed_recorder_leaves_its_records_and_no_session():
    record = background("record", "-p", spawn(BUSY).pid, "-o", "x.pms")
    wait_for(lambda: size_of("x.pms") > 6000)
    equal([session["owner"] for session in private_sessions()], [record.pid])
    record.kill()
    record.wait()
    equal(private_sessions(), [])
    records = unnamed("x.pms")
    assert of_type(records, "sample")
    equal(records[-1]["complete"], False)


@test
def a_full_disk_is_a_failure_that_leaves_whole_records():
    os.mkdir("disk")
    run("mount", "-t", "tmpfs", "-o", "size=64k", "disk", "disk")
    defer(run, "umount", os.path.abspath("disk"))
    refused(125, ["record", "-e", "timer", "-o", "disk/x.pms", BUSY], "disk/x.pms",
            "No space left", "incomplete")
    records = unnamed("disk/x.pms")
    assert of_type(records, "sample")
    equal((records[-1]["complete"], private_sessions()), (False, []))


@test
def strict_fails_on_loss():
    stall = f"kill -STOP $PPID; {BUSY} 200; kill -CONT $PPID"
    for option, code in ("--quiet", 0), ("--strict", 125):
        result = pmusample("record", "-e", "timer", "-m", "8K", "--raw", option,
                           "sh", "-c", stall, status=code)
        contains(result.stderr, f"timer: lost {balanced('pmusample.pms')[1]['lost']:,} of ")


@test
def rotated_files_leave_no_gap():
    # Each mark has a number, so that a missing or doubled one shows.
    record = background("record", "-p", os.getpid(), "-e", "timer:u", "-F", "50", "-s", "none",
                        "--rotate", "300ms", "-o", "x")
    wait_for(lambda: glob.glob("x.*.part"))
    count = 0
    with open("/dev/pmusample", "rb") as device:
        while len(glob.glob("x.*Z")) < 2:
            count += 1
            fcntl.ioctl(device, IOC_MARK, struct.pack("QII", count, MARK_ALL, 0))
            time.sleep(0.005)
    record.send_signal(signal.SIGINT)
    finish(record)
    files = sorted(glob.glob("x.*"))
    equal(files, sorted(glob.glob("x.*Z")))
    traces = [unnamed(path) for path in files]
    equal([int(mark["value"], 16) for trace in traces for mark in of_type(trace, "mark")],
          list(range(1, count + 1)))
    equal({trace[-1]["complete"] for trace in traces}, {True})
    equal([trace[-1]["begin"] for trace in traces[1:]],
          [trace[-1]["time"] for trace in traces[:-1]])
    assert all(sample["comm"] for trace in traces for sample in of_type(trace, "sample"))


@test
def only_the_last_rotated_files_are_kept():
    record = background("record", "-e", "timer", "-F", "10", "--rotate", "0.1", "--keep", "2",
                        "--raw", "-o", "x")
    seen = set()
    wait_for(lambda: seen.update(glob.glob("x.*Z")) or len(seen) > 3)
    record.terminate()
    finish(record)
    equal(sorted(os.listdir()), sorted(seen | set(os.listdir()))[-2:])


@test
def the_other_triggers_are_spelt_as_events():
    pmusample("record", "-e", "wall/freq=50/, wait/period=20ms/", "-e", "SCHED:sched_process_exec",
              "-s", "thread", "--raw", "sh", "-c", "sleep 0.3; exec true")
    samples = balanced("pmusample.pms")[0]
    equal([sample["comm"] for sample in samples if sample["trigger"] == "sched:sched_process_exec"],
          ["sh", "sleep", "true"])
    waits = [sample["period"] for sample in samples if sample["trigger_id"] == 2]
    assert min(waits) >= 20e6 and max(waits) >= 250e6, waits
    contains({(sample["comm"], sample["period"]) for sample in samples
              if sample["trigger_id"] == 1}, ("sleep", 20000000))


@test
def options_add_samplers():
    def sections(*options):
        pmusample("record", *QUICK, *options, BUSY, 50)
        samples = balanced("pmusample.pms")[0]
        return {key for key in ("thread", "kstack", "ustack", "stackcopy", "counters",
                                "thread_counters")
                if any(sample.get(key) is not None for sample in samples)}

    equal(sections("-s", "none", "-g"), {"kstack", "ustack"})
    contains(sections("--call-graph", "dwarf,4096"), "thread", "kstack", "stackcopy")
    equal(sections("-s", "none", "--counters", "page-faults"), {"counters", "thread_counters"})


@test
def each_trigger_gets_the_samplers_that_it_can_take():
    pmusample("record", "--raw", "-e", f"{EVENT}/period=5000000/,wall/freq=20/", "-s", "regs,sched",
              "--counters", "page-faults", BUSY, 200)
    keys = "regs", "sched", "counters", "thread_counters"
    equal({(sample["trigger_id"], tuple(key for key in keys if key in sample))
           for sample in balanced("pmusample.pms")[0]}, {(1, keys), (2, ("sched",))})
    refused(125, "record -e wall --counters page-faults touch ran", "wall", "sampler counters")
    refused(125, "record -e wall,wait -s regs touch ran", "wall", "sampler regs")
    equal(os.listdir(), ["pmusample.pms"])


@test
def branches_are_recorded_as_perf_spells_them():
    needs("branches")
    pmusample("record", *QUICK, "-j", "any,u", "-s", "none", BUSY, 50)
    assert any(sample["branches"] for sample in balanced("pmusample.pms")[0])


main()
