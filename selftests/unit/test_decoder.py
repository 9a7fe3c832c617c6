# SPDX-License-Identifier: GPL-2.0-only
"""The decoder and script, on streams whose every field is known."""

import codecs
import json
import os
import random
import struct
import subprocess
import time
import types
import unicodedata
from pathlib import Path
from unittest import mock

import synth
from clitest import contains, equal, main, of_type, pmusample, run, script, spawn, test
from traces import (EM_AARCH64, EM_PPC64, bare_sample, map_other, new_trace, records, samples,
                    save)


def every_section(valid):
    pack, section = synth.struct.pack, synth.section
    return b"".join([
        section("thread", pack("<QII16s", synth.START + 5, 2, 3, b"sixteen bytes ok"), valid, 1),
        pack("<BBHHH", 40, 0, 16, 0, 0) + b"unknown!",
        section("task", pack("<Ii5Q", 4, -5, 6, 7, 8, 9, 1) + b"it grew!", valid, 0b1000101),
        section("kstack", b"", valid & 1),
        section("ustack", synth.words([0x10, 0x20]), valid & 1, 3, 2),
        section("sched", pack("<IiIi6Q", 2, -3, 4, -5, 6, 7, 8, 9, 10, 11), valid),
        section("mem", synth.words(range(1, 8)), valid),
        section("sysmem", synth.words(range(11, 16)), valid),
        section("counters", synth.words([1 << 60, 2]), valid & 1, count=2),
        section("thread-counters", synth.words([3, 4]), valid, count=2),
        section("branches", pack("<QQIIQQII", 1, 2, 1, 7, 3, 0, 16, 0), valid, count=2),
        section("regs", synth.words([0xfffff & ~2, *range(100, 120)]), valid, count=20),
        section("stackcopy", synth.words([0, 0x7000, 8, 0, 9]), valid, count=1),
        pack("<BBHHHQII", 64, 0, 24, valid, 0, synth.START + 77, 3, 0)])


def everything():
    pack = synth.struct.pack
    trace = synth.Trace(flags=1)
    trace.action(1, ["thread", "thread-counters"], tag=0xabc, filtered=True)
    trace.trigger(1, "wall", period=500, action=1)
    trace.counter(0, "cycles")
    trace.counter(1, "cpu-clock")
    trace.thread(7, 7, "app", ns_pid=2, start=synth.START + 5)
    map_other(trace, 7, 0x1000, 0x2000)
    trace.record(0x77, b"a record from a later version")
    bare_sample(trace, 7, 0x10, every_section(0xffff), flags=6)
    trace.repeat(7, cpu=2)
    bare_sample(trace, 7, 0, every_section(0), kernel=True, flags=1)
    for kind in synth.FORK, synth.EXEC, synth.RENAME, synth.EXIT:
        trace.thread(8, 8, "child", kind, parent=7, start=synth.START + 9)
    trace.lost(5, "budget", cpu=1)
    trace.filtered(9)
    trace.throttle(2, 300, cpu=3)
    trace.record(synth.ERROR, pack("<IHBB", 16, 2, 0, 1))
    trace.record(synth.CPU, pack("<II", 3, 0))
    trace.mark(1 << 63, pid=7)
    trace.summary()
    trace.record(0x9999, b"another program's")
    return b"".join(trace.records)


def saved(data, name="x.pms"):
    Path(name).write_bytes(data)
    return name


def has(record, **fields):
    equal({key: record[key] for key in fields}, fields)


def decode(data, status):
    result = pmusample("script", "--json", "-i", saved(data), status=status)
    return [json.loads(line) for line in result.stdout.splitlines()], result.stderr


@test
def every_record_is_shown():
    shown = script(saved(everything()))
    equal([record["type"] for record in shown],
          "header action trigger counter counter thread map sample sample sample fork exec rename "
          "exit lost throttle error cpu mark summary".split())
    last = {record["type"]: record for record in shown}
    has(last["header"], machine="x86_64", cpus=4, flags=["flight"], realtime=synth.REALTIME)
    has(last["action"], tag="0xabc", filter="process", samplers=["thread", "thread-counters"])
    has(last["trigger"], kind="wall", unit="nanoseconds", period=500, frequency=None)
    has(last["counter"], counter="cpu-clock", index=1, unit="nanoseconds")
    has(last["fork"], pid=8, comm="child", parent_pid=7, parent_tid=7, start_time=9)
    has(last["map"], pid=7, start="0x1000", size=0x2000, file=None, inode=None)
    has(last["lost"], time=4 * synth.MS, since=3 * synth.MS, cpu=1, count=5, reason="budget")
    has(last["throttle"], cpu=3, trigger_id=1, episodes=2, duration=300)
    has(last["error"], cpu=2, trigger_id=None, counter="cpu-clock", error=16)
    has(last["cpu"], cpu=3, online=False)
    has(last["mark"], value="0x8000000000000000", pid=7)
    for books in last["summary"], *last["summary"]["triggers"]:
        has(books, fired=17, delivered=3, filtered=9, lost=5, throttled=2, throttled_time=300)
        equal((books["lost_by"]["budget"], books["filtered_by"]["task"]), (5, 9))


@test
def every_section_is_shown():
    full, repeat, _ = samples(saved(everything()))
    has(full, time=synth.MS, trigger="wall", tag="0xabc", ip="0x10", mode="user", kstack=[],
        flags=["nmi", "froze"], observed=77, observed_cpu=3, ustack_end="bad_frame",
        thread=dict(comm="sixteen bytes ok", state="running", kernel=True, idle=False,
                    start_time=5, ns_pid=2, ns_tid=3),
        task=dict(flags=["background", "boosted", "frozen"], threads=4, oom_score_adj=-5,
                  ended_pageins=6, thread_pageins=7, ended_user_time=8, ended_system_time=9,
                  cgroup_id=1, cgroup="/"),
        sched=dict(policy="rr", nice=-3, rt_priority=4, priority=-5, user_time=6, system_time=7,
                   run_time=8, queue_time=9, voluntary_switches=10, involuntary_switches=11),
        mem=dict(anon=1, file=2, shared=3, swap=4, page_tables=5, minor_faults=6, major_faults=7),
        sysmem=dict(total=11, free=12, available=13, file=14, anon=15),
        counters={"cycles": 1 << 60, "cpu-clock": None},
        thread_counters={"cycles": 3, "cpu-clock": 4},
        stackcopy=dict(addr="0x7000", size=8, bits=64, regs={"ax": None}))
    has(full["regs"], ax="0x64", dx=None, sp="0x6b", r15="0x73", ip="0x74", ss="0x77")
    equal([frame["addr"] for frame in full["ustack"]], ["0x10", "0x20"])
    equal([(branch["from"]["addr"], branch["to"] and branch["to"]["addr"], branch["flags"],
            branch["cycles"]) for branch in full["branches"]],
          [("0x1", "0x2", ["mispredicted"], 7), ("0x3", None, [], None)])
    equal(repeat, {**full, "time": 2 * synth.MS, "cpu": 2, "repeat_of": synth.MS})


@test
def what_is_absent_is_null():
    sample = samples(saved(everything()))[2]
    for key in "ip sym kstack ustack ustack_end branches regs stackcopy observed".split():
        equal(sample[key], None)
    for key in "sched mem sysmem counters thread_counters".split():
        equal(set(sample[key].values()), {None})
    equal([key for key, value in sample["task"].items() if value is not None], ["flags"])
    has(sample["thread"], comm=None, start_time=None, ns_pid=None)


@test
def registers_have_their_machines_names():
    for machine, expected in ((EM_AARCH64, dict(x0=0, x10=10, x29=29, x30=30, sp=31, pstate=33)),
                              (EM_PPC64, dict(r31=31, nip=32, lr=35, mmcr0=38, pmc6=50))):
        trace, count = new_trace(machine), max(expected.values()) + 1
        bare_sample(trace, 1, 1, synth.section("regs", synth.words([2**count - 1, *range(count)]),
                                               1, count=count))
        regs = samples(trace.save("x.pms"))[0]["regs"]
        equal(({name: int(regs[name], 16) for name in expected}, len(regs)), (expected, count))


@test
def the_other_byte_order_reads_the_same():
    big = types.SimpleNamespace(pack=lambda form, *values: struct.pack(">" + form[1:], *values))
    with mock.patch.object(synth, "struct", big):
        swapped = everything()
    assert swapped != everything()
    equal(script(saved(swapped, "big.pms")), script(saved(everything())))


@test
def text_has_every_sample_and_the_books():
    path = saved(everything())
    text = pmusample("script", "-i", path)
    contains(text.stdout, "sixteen bytes ok 7/7 [002] 0.002000000: 1 wall:", "policy=rr",
             "[ustack cut: bad_frame]", "[kstack absent]", "reason=budget", "fired=17", "ax=0x64")
    contains(text.stderr, "5 samples were lost (budget)", "throttled 2 times")
    assert "fork:" not in text.stdout
    contains(pmusample("script", "--all", "-i", path).stdout, "fork: pid=8", "header:")


@test
def any_name_stays_text():
    codecs.register_error("each", lambda error: ("\ufffd", error.start + 1))
    chance = random.Random(1)
    parts = [bytes([byte]) for byte in range(1, 256)] + [
        b"\xed\xa0\x80", b"\xc0\x80", b"\xf4\x90\x80\x80", b"\xe0\x80\x80",
        *(letter.encode() for letter in '"\\\n\x1b\x9b\u202eé€😀' * 20)]
    comms = [b""] + [b"".join(chance.choices(parts, k=6))[:15] for _ in range(500)]
    trace = new_trace()
    for pid, comm in enumerate(comms, 1):
        trace.thread(pid, pid, comm)
        trace.sample(pid, [1])
    path = trace.save("x.pms")
    equal([sample["comm"] for sample in samples(path)],
          [comm.decode(errors="each") for comm in comms])
    for form, lines in (["--json"], 2 * len(comms) + 4), ([], 4 * len(comms) + 2):
        text = pmusample("script", "-i", path, *form, encoding=None).stdout.decode()
        equal(text.count("\n"), lines)
        equal({letter for letter in text if unicodedata.category(letter) == "Cc"
               or letter == "\u202e"} - {"\n", "\t"}, set())


@test
def a_name_that_a_rename_has_torn_is_the_new_one():
    trace = new_trace()
    trace.thread(7, 7, "lifecycle")
    trace.thread(7, 7, "burn", synth.RENAME)
    for comm in b"lifecycle", b"bifecycle", b"burncycle", b"burn", b"other":
        bare_sample(trace, 7, 0x10,
                    synth.section("thread", synth.struct.pack("<QII16s", 0, 7, 7, comm), 4))
    equal([sample["comm"] for sample in samples(trace.save("x.pms"))],
          ["lifecycle", "burn", "burn", "burn", "other"])


@test
def a_cut_trace_is_read_as_far_as_it_is_whole():
    data = everything()
    whole = script(saved(data))
    known = [(offset, length) for offset, length, kind in records(data) if kind <= synth.SUMMARY]
    for count, (offset, length) in enumerate(known):
        for cut in (offset + (0, 5, 16)[count % 3], offset + length - 1) if count else ():
            shown, said = decode(data[:cut], 0)
            equal(shown[:-1], whole[:count])
            has(shown[-1], type="summary", complete=False, fired=None,
                delivered=len(of_type(shown, "sample")))
            contains(said, "incomplete")
    for cut, message in (0, "empty"), (3, "header"), (100, "header"):
        shown, said = decode(data[:cut], 1)
        equal(shown, [])
        contains(said, message)


@test
def damage_is_reported_after_all_that_is_good():
    data = everything()
    whole = script(saved(data))
    for kind, at, form, value, message in (
            (synth.SAMPLE, 0, "I", 0, "impossible length"),
            (synth.SAMPLE, 0, "I", 52, "impossible length"),
            (synth.SAMPLE, 0, "I", 1 << 30, "impossible length"),
            (synth.SAMPLE, 0, "I", 40, "too short"),
            (synth.SAMPLE, 40, "H", 4, "trigger or CPU"),
            (synth.SAMPLE, 42, "B", 200, "trigger or CPU"),
            (synth.SAMPLE, 43, "B", 2, "action"),
            (synth.SAMPLE, 50, "H", 0, "section has an impossible length"),
            (synth.SAMPLE, 50, "H", 0xfff8, "section has an impossible length"),
            (synth.SAMPLE, 50, "H", 16, "section is too short"),
            (synth.SAMPLE, 174, "H", 1, "section is too short"),
            (synth.SAMPLE, 174, "H", 2000, "too many"),
            (synth.REPEAT, 24, "I", 99, "repeats is missing"),
            (synth.TRIGGER, 40, "I", 17, "impossible id"),
            (synth.MAP, 44, "I", 4000, "outside"),
            (synth.MAP, 88, "I", 21, "build id"),
            (synth.LOST, 35, "B", 8, "reason"),
            (synth.SUMMARY, 24, "Q", 3, "3 lost lifecycle records"),
            (synth.SUMMARY, 40, "I", 1 << 31, "do not fit"),
            (synth.SUMMARY, 40, "I", 1, "lacks the books"),
            (synth.SUMMARY, 56, "Q", 12, "do not balance"),
            (synth.SUMMARY, 64, "Q", 1, "1 delivered for trigger 1 on CPU 0, but the stream has 2"),
            (synth.SUMMARY, 112, "Q", 1, "1 full")):
        known = [record for record in records(data) if record[2] <= synth.SUMMARY]
        count = [record[2] for record in known].index(kind)
        broken = bytearray(data)
        struct.pack_into("<" + form, broken, known[count][0] + at, value)
        shown, said = decode(broken, 1)
        equal((shown[:-1], shown[-1]["complete"]), (whole[:count], False))
        contains(said, f"x.pms: damaged at byte {known[count][0]}", message)


@test
def what_is_no_trace_is_named():
    data = everything()
    for content, message in ((b"PERFILE2" + bytes(99), "perf's file"),
                             (b"plain text, and quite a few words of it", "not a pmusample trace"),
                             (data[:28] + b"\2" + data[29:], "version 2"),
                             (data + data, "second stream")):
        contains(decode(content, 1)[1], message)
    for arguments, message in ((["-i", "."], "directory"), ([], "pmusample.pms: No such file"),
                               (["-i", "x.pms", "--symfs", "x.pms"], "not a directory"),
                               (["-i", "x.pms", "--kallsyms", "nothing"], "No such file")):
        contains(pmusample("script", *arguments, status=1).stderr, message)


def long_trace(count=5000):
    trace = new_trace()
    for number in range(count):
        trace.sample(1, [number + 1] * (1 + number % 9))
    return trace.save("long.pms")


@test
def pipes_and_zstd_read_the_same():
    expected = pmusample("script", "-i", long_trace()).stdout
    for command in ("cat long.pms | pmusample script -i -",
                    "dd if=long.pms bs=7 | pmusample script -i -",
                    "zstd -q long.pms -o z && pmusample script -i z",
                    "dd if=z bs=1 | pmusample script -i /dev/stdin"):
        equal(run("sh", "-c", command).stdout, expected)
    packed = Path("z").read_bytes()
    shown, said = decode(packed[:len(packed) * 2 // 3], 0)
    assert 0 < shown[-1]["delivered"] < 5000 and "incomplete" in said
    contains(decode(packed[:-1] + bytes([packed[-1] ^ 1]), 1)[1], "zstd")


@test
def a_live_pipe_is_shown_as_it_comes():
    reader = spawn("pmusample", "script", "--json", "-i", "-", stdin=subprocess.PIPE,
                   stdout=subprocess.PIPE)
    trace = new_trace(this_boot=True)
    for number in 1, 2:
        trace.sample(number, [1], time=time.monotonic_ns() + 10**12)
        os.write(reader.stdin.fileno(), b"".join(trace.records))
        trace.records.clear()
        equal(next(record for record in map(json.loads, reader.stdout)
                   if record["type"] == "sample")["pid"], number)
    reader.send_signal(2)
    equal((json.loads(reader.stdout.read())["delivered"], reader.wait()), (2, 0))


@test
def the_writer_keeps_the_stream_and_gives_its_books():
    stream = Path(long_trace(500)).read_bytes()
    for options, pipe in ([], False), ([], True), (["zstd"], False), (["zstd"], True):
        contains(save("long.pms", "x.pms", *options, pipe=pipe), "delivered=500 complete=1")
        data = run("zstd", "-dcf", "x.pms", encoding=None).stdout
        assert data.startswith(stream) and len(data) > len(stream)
    contains(save("long.pms", "x.pms", "raw"), "delivered=500 complete=1")
    equal(Path("x.pms").read_bytes(), stream)
    contains(save(saved(stream[:-300], "cut.pms"), "x.pms"), "delivered=499 complete=0")
    equal(Path("x.pms").read_bytes(), stream[:-300])
    contains(run("sh", "-c", "helper_save <long.pms >/dev/full", status=1).stderr, "No space")


main()
