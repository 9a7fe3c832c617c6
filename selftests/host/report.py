#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""report, on traces whose right answers are known."""

import collections
import os
import pty
import random
import subprocess
import time
from pathlib import Path

from viewlib import (THREAD_NAMES, FUNCTION_NAMES, assert_harmless, begin, hostile, mostly_idle,
                     program, report, rows, save, simple, tables, view, wall, words)
import synth
from clitest import contains, equal, main, of_type, script, spawn, test
from synth import MS


@test
def shares_follow_the_period_and_recursion_counts_once():
    save(simple())
    text = report().stdout
    contains(text, "cycles: 15 fired = 10 delivered + 5 filtered + 0 lost\n",
             "10 samples, 16,000 events", "0.00% were cut\n")
    equal(words(text)[-8:], words("""Self Total Samples Function File
        75.00%  75.00% 3 hot app
        18.75%  18.75% 6 cold app
         6.25%   6.25% 1 vfs_read [kernel.kallsyms]
         0.00% 100.00% 0 main app
         0.00%  81.25% 0 work app
         0.00%   6.25% 0 entry [kernel.kallsyms]
         0.00%   6.25% 0 read app"""))
    equal(rows("function", options=["--order", "total", "-n", 3]), [("main",), ("work",), ("hot",)])
    equal(len(rows("function", options=["--min-percent", "10%"])), 4)
    contains(report("-n", 2).stdout, "(5 more")


@test
def agrees_with_a_naive_count_of_random_stacks():
    chance = random.Random(1)
    names = [f"f{number}" for number in range(30)]
    app = program(*names)
    trace = begin("cycles", app)
    trace.process(42, "other", app)
    own, total = collections.Counter(), collections.Counter()
    for _ in range(3000):
        stack = chance.choices(names, k=chance.randint(1, 12))
        pid, cpu, period = chance.choice([41, 42]), chance.randrange(4), chance.randrange(2**40)
        trace.sample(pid, [app.address(name, chance.randrange(1, 9)) for name in stack],
                     period=period, cpu=cpu)
        own[pid, cpu, stack[-1]] += period
        total.update({(pid, cpu, name): period for name in stack})
    save(trace)
    equal(sorted(rows("pid", "cpu", "function", "self", "total",
                      options=["--sort", "Process, cpu,sym"])),
          sorted((*key, own[key], total[key]) for key in total))


@test
def groups_by_file_cpu_mode_and_address():
    save(simple())
    equal(rows("file", "self", "total", options=["-s", "dso"]),
          [(os.path.abspath("app"), 15000, 16000), ("[kernel.kallsyms]", 1000, 1000)])
    equal(rows("cpu", "self", options=["-s", "cpu"]), [(0, 13000), (1, 3000)])
    equal(rows("mode", "self", options=["-s", "mode"]), [("user", 15000), ("kernel", 1000)])
    equal(rows("address", "function", options=["-s", "address", "-n", 1]), [("0x1210", "hot")])


@test
def keeps_apart_processes_with_one_number():
    app = program("main")
    trace = begin("cycles", app)
    trace.thread(41, 43, "worker")
    trace.process(50, "init", app, ns_pid=1)
    trace.process(51, "init", app, ns_pid=1)
    for pid, tid, period in (41, 41, 6), (41, 43, 5), (50, 50, 4), (51, 51, 3):
        trace.sample(pid, app.stack("main"), tid=tid, period=period)
    trace.thread(41, 43, "worker", synth.EXIT)
    trace.thread(41, 41, "app", synth.EXIT)
    trace.advance(None)
    trace.process(41, "app", app, kind=synth.FORK)
    trace.sample(41, app.stack("main"), period=2)
    save(trace)
    equal(rows("pid", "ns_pid", "process", "self", options=["-s", "process"]),
          [(41, None, "app", 11), (50, 1, "init", 4), (51, 1, "init", 3), (41, None, "app", 2)])
    equal(rows("tid", "comm", options=["-s", "thread"]),
          [(41, "app"), (43, "worker"), (50, "init"), (51, "init"), (41, "app")])
    equal(rows("comm", "self", options=["-s", "comm"]), [("app", 8), ("init", 7), ("worker", 5)])
    assert "20.00% 1 50 1 init".split() in words(report("-s", "process").stdout)
    for options, weight in ((["-p", "50, 51"], 7), (["-t", 43], 5), (["--comm", "app"], 13),
                            (["--comm", "worker,init"], 12), (["-p", 41, "-t", 41], 8)):
        equal(tables(*options)[0]["weight"], weight)
    contains(report("-p", 99).stdout, "No samples pass the filters")


@test
def never_adds_up_different_triggers_silently():
    app = program("main")
    trace = synth.Trace()
    for number, event in enumerate(["cycles:u", "timer", "cycles:u"], 1):
        trace.action(number, tag=number * 16)
        trace.trigger(number, event, action=number)
    trace.process(41, "app", app)
    for number, period in (1, 300), (2, MS), (3, 100):
        trace.sample(41, app.stack("main"), trigger=number, period=period)
    save(trace)
    equal([(table["trigger_ids"], table["unit"], table["weight"]) for table in tables()],
          [([1], "events", 300), ([2], "nanoseconds", MS), ([3], "events", 100)])
    equal([table["trigger_ids"] for table in tables("-e", "CYCLES")], [[1], [3]])
    equal([table["trigger_ids"] for table in tables("-e", "timer, 3")], [[2], [3]])
    equal(rows("tag", "self", options=["-e", "cycles", "-s", "tag"]),
          [("0x10", 300), ("0x30", 100)])
    equal([[row["trigger_id"] for row in table["rows"]] for table in tables("-s", "trigger")],
          [[1, 3], [2]])
    contains(report("-s", "tag").stdout, "cycles:u (triggers 1, 3 added up)", "timer (trigger 2)")
    contains(report("-e", "wall", status=1).stderr, "no trigger 'wall'", "2 timer")


@test
def groups_by_cgroup_and_policy():
    app = program("main")
    trace = synth.Trace()
    trace.action(1, ["task", "sched", "ustack"])
    trace.trigger(1, "cycles", action=1)
    trace.process(41, "app", app)
    for cgroup, policy, period in (700001, 0, 5), (700001, 1, 4), (700002, 1, 3):
        trace.sample(41, app.stack("main"), period=period,
                     sections=synth.task_section(cgroup) + synth.sched_section(policy))
    trace.sample(41, app.stack("main"), period=1)
    save(trace)
    equal(rows("cgroup", "self", options=["-s", "cgroup"]),
          [("700001", 9), ("700002", 3), (None, 1)])
    equal(rows("policy", "self", options=["-s", "policy"]), [("fifo", 7), ("other", 5), (None, 1)])
    save(simple())
    contains(report("-s", "policy", status=1).stderr, "without the sampler sched")
    contains(report("--branches", status=1).stderr, "without the sampler branches")


@test
def shows_callers_callees_and_the_tree():
    save(simple())

    def tree(*options):
        return report(*options).stdout.split("Function\n")[1].splitlines()

    equal(tree("--callers", "hot"), [" 75.00%          3  hot",
                                     " 75.00%          3    work",
                                     " 75.00%          3      work",
                                     " 75.00%          3        main"])
    equal(tree("--callees", "work", "--depth", 1), [" 81.25%          4  work",
                                                    " 75.00%          3    work",
                                                    "  6.25%          1    read"])
    equal([line.split()[2] for line in tree("-g", "--min-percent", 10)],
          ["all", "main", "work", "work", "hot", "cold"])
    contains(report("--callers", "wrok", status=1).stderr, "'wrok'", "did you mean work")


@test
def cuts_by_time_and_between_marks():
    app = program("main")
    trace = begin("cycles", app)
    for bit, mark in enumerate([None, 1, 2, 1, 3, 2, 1]):
        if mark:
            trace.mark(mark)
        trace.sample(41, app.stack("main"), period=1 << bit, time=(bit + 1) * 100 * MS)
    save(trace)
    for options, bits in ((["--time", "0.2,0.4"], 0b110), (["--time", "600ms, "], 0b1100000),
                          (["--time", ",150ms"], 0b1), (["--from-mark", 3], 0b1110000),
                          (["--to-mark", "0x2"], 0b11),
                          (["--from-mark", 1, "--to-mark", 2], 0b1011010),
                          (["--from-mark", 1, "--to-mark", 1], 0b1000110),
                          (["--from-mark", 1, "--to-mark", 2, "--time", "0.45,"], 0b1010000)):
        equal((options, tables(*options)[0]["weight"]), (options, bits))
    contains(report("--from-mark", 9, status=1).stderr, "no mark 9")
    contains(report("--from-mark", 3, "--to-mark", 9, status=1).stderr, "no mark 9")


@test
def splits_wall_time_by_state():
    save(wall())
    equal(rows("function", "running", "runnable", "blocked"),
          [("main", 50 * MS, 30 * MS, 120 * MS), ("lock", 0, 0, 120 * MS),
           ("compute", 50 * MS, 30 * MS, 0)])
    text = report().stdout
    contains(text, "25.00% running, 15.00% runnable, 60.00% blocked")
    equal(words(text)[-1], "40.00% 25.00% 15.00% 0.00% 80 ms 8 1 app compute -".split())
    equal(words(report("-s", "function").stdout)[-1][:5],
          ["40.00%", "40.00%", "25.00%", "15.00%", "0.00%"])
    equal(rows("state", "samples", options=["-s", "state", "--state", "blocked,Runnable"]),
          [("sleeping", 10), ("runnable", 3), ("uninterruptible", 2)])


@test
def an_idle_task_is_idle_and_not_running():
    save(mostly_idle())
    contains(report().stdout, "Time:      25.00% running, 75.00% idle\n")
    equal(rows("state", "samples", options=["-s", "state"]), [("idle", 3), ("running", 1)])
    equal(rows("function", "running", "idle"), [("do_idle", 0, 3 * MS), ("main", MS, 0)])
    for states, functions in ("running,blocked", [("main",)]), ("idle", [("do_idle",)]):
        equal(rows("function", options=["--state", states]), functions)
    equal([sample["state"] for sample in of_type(script("pmusample.pms"), "sample")],
          ["running", "idle", "idle", "idle"])


def counted(sampler):
    app = program("fast", "slow")
    trace = synth.Trace()
    trace.action(1, ["ustack", sampler])
    trace.trigger(1, "cycles", action=1)
    for index, name in enumerate(["cycles", "instructions", "page-faults"]):
        trace.counter(index, name)
    trace.process(41, "app", app)
    trace.thread(41, 42, "second")

    def sample(function, *totals, **more):
        trace.sample(41, app.stack(function), sections=synth.counters_section(totals, sampler),
                     **more)
    return trace, sample


@test
def charges_counters_to_functions():
    trace, sample = counted("counters")
    sample("slow", 5000, 5000, None)
    sample("slow", 70, 70, None, cpu=1)
    sample("fast", 5100, 5300, None)
    sample("slow", 470, 170, None, cpu=1)
    trace.lost(50)
    sample("slow", 90000, 90000, None)
    sample("fast", 90100, 90100, None)
    trace.throttle(1, MS)
    sample("slow", 99000, 99000, None)
    save(trace)
    equal(rows("function", "counters", "ipc"),
          [("slow", {"cycles": 400, "instructions": 100}, 0.25),
           ("fast", {"cycles": 200, "instructions": 400}, 2)])
    text = report().stdout
    contains(text, "other tasks' counts")
    equal(words(text)[-1][3:7], ["200", "400", "2.00", "fast"])
    equal(rows("counters", options=["--time", "3ms,4ms"]),
          [({"cycles": 100, "instructions": 300},)])


@test
def follows_thread_counters_across_cpus():
    trace, sample = counted("thread-counters")
    sample("fast", 10, 10, 0)
    sample("slow", 1000, 1000, 0, tid=42)
    sample("fast", 20, 40, 1, cpu=1)
    sample("slow", 1300, 1030, 7, tid=42, cpu=1)
    save(trace)
    equal(rows("tid", "counters", options=["-s", "thread"]),
          [(41, {"cycles": 10, "instructions": 30, "page-faults": 1}),
           (42, {"cycles": 300, "instructions": 30, "page-faults": 7})])


@test
def ranks_branches():
    app = program("loop", "leaf")
    trace = synth.Trace()
    trace.action(1, ["branches"])
    trace.trigger(1, "cycles", action=1)
    trace.process(41, "app", app)
    call = app.address("loop", 8), app.address("leaf", 0)
    for branches in ([(*call, 1), (*call, 2), (app.address("leaf", 4), 0, 16)], [(*call, 2)], []):
        trace.sample(41, app.stack("loop"), sections=synth.branches_section(branches))
    save(trace)
    equal(words(report("-b").stdout)[-3:], words("""Share Taken Mispredicted From To File
        75.00% 3 33.33% loop+0x8 leaf+0x0 app
        25.00% 1  0.00% leaf+0x4 [unknown] app"""))


@test
def head_tells_of_gaps_throttling_and_cut_stacks():
    app = program("main", "other")
    trace = begin("cycles", app)
    for end in "end", "end", "end", "end", "end", "depth", "depth", "bad frame":
        stack = app.stack("main" if end == "end" else "other")
        trace.sample(41, stack, end=end, time=1000 * MS)
    trace.lost(1700, time=3000 * MS)
    trace.lost(300, cpu=1, time=3000 * MS)
    trace.throttle(3, 12 * MS)
    for _ in range(10):
        trace.advance(None)
        trace.lost(2, "budget")
    save(trace)
    result = report()
    contains(result.stdout, "2,028 fired = 8 delivered + 0 filtered + 2,020 lost (2,000 full, "
             "20 budget)", "2,000 lost from 1.000 s to 3.000 s (full)", "6 more lost in later gaps",
             "could not fire for 12", "in 3 episodes",
             "37.50% were cut (25.00% depth, 12.50% bad_frame)")
    contains(result.stderr, "lost")


@test
def hidden_kernel_names_keep_their_share():
    save(simple())
    synth.Kernel(Path("kallsyms"), ["entry", "vfs_read"], restricted=True)
    result = report()
    assert "6.25% 6.25% 1 [unknown] [kernel.kallsyms]".split() in words(result.stdout)
    equal(result.stderr.count("kptr_restrict"), 1)


@test
def reads_what_is_whole_of_a_bad_trace():
    trace = simple()
    whole = b"".join(trace.records)
    Path("cut").write_bytes(whole[:-5])
    contains(report("cut").stdout, "incomplete", "9 delivered", "hot")
    Path("damaged").write_bytes(whole + bytes([3] * 16))
    contains(report("-i", "damaged", status=1).stdout, "10 delivered", "vfs_read")
    Path("text").write_text("This is not a trace, but it is long enough to be one.\n" * 9)
    equal(report("text", status=1).stdout, "")
    save(begin())
    contains(report().stdout, "No samples.")


@test
def no_damage_crashes_a_view():
    chance = random.Random(int(os.environ.get("SEED", 1)))
    trace, sample = counted("counters")
    sample("fast", 1, 2, 3)
    trace.lost(1)
    trace.throttle(1, 1)
    trace.mark(1)
    sample("slow", 4, 5, 6)
    traces = [b"".join(whole.summary() or whole.records) for whole in (trace, simple(), wall())]
    views = [["report"], ["report", "--json", "-s", "thread,trigger,tag,state,cpu"],
             ["report", "-g"], *(["export", "-o", f"out.{form}"]
                                 for form in ("perf", "folded", "pprof", "svg"))]
    for _ in range(int(os.environ.get("ROUNDS", 100))):
        data = bytearray(chance.choice(traces))
        for _ in range(chance.randint(1, 12)):
            data[chance.randrange(184, len(data))] = chance.choice([0, 1, 2, 17, 0x80, 0xff])
        Path("pmusample.pms").write_bytes(data)
        result = view(*chance.choice(views), status=None)
        assert result.returncode in (0, 1), result.stderr
        assert_harmless(result.stdout + result.stderr)


@test
def names_stay_text():
    save(hostile())
    for options in ["-s", "thread,function"], ["-s", "process,file"], ["-g"], ["--json"]:
        assert_harmless(report(*options).stdout)
    lines = report("-s", "thread,function").stdout.split("File\n")[1].splitlines()
    equal(len(lines), len(THREAD_NAMES) * (len(FUNCTION_NAMES) + 1))
    equal(rows("comm", "samples", options=["-s", "thread"]),
          [(name.decode(errors="replace"), len(FUNCTION_NAMES)) for name in THREAD_NAMES])


@test
def refuses_bad_arguments():
    save(simple())
    for options, message in ((["-s", "proces"], "did you mean process"), (["--time", "3"], "comma"),
                             (["--time", "2,1"], "not after"), (["-p", "app"], "--comm"),
                             (["-p", ","], "empty"), (["--min-percent", "nan"], "percentage"),
                             (["--state", "asleep"], "unknown state"),
                             (["-g", "--json"], "--json"), (["-b", "-s", "file"], "--branches")):
        result = report(*options, status=2)
        contains(result.stderr, message)
        equal(result.stdout, "")


@test
def shows_progress_only_on_a_terminal():
    app = program("main")
    trace = begin("cycles", app)
    for _ in range(30000):
        trace.sample(41, app.stack("main"))
    save(trace)
    data = Path("pmusample.pms").read_bytes()

    def errors(ours, theirs):
        child = spawn("pmusample", "report", "-i", "/dev/stdin", stdin=subprocess.PIPE,
                      stdout=subprocess.DEVNULL, stderr=theirs)
        os.write(theirs, b".")
        child.stdin.write(data[:len(data) // 2])
        time.sleep(0.4)
        child.communicate(data[len(data) // 2:])
        return os.read(ours, 4096)

    shown = errors(*pty.openpty())
    assert b"Reading: " in shown and shown.endswith(b"\r\x1b[K"), shown
    equal(errors(*os.pipe()), b".")


main()
