#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""why names a known culprit first, beside decoys that wait for longer."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from blaming import chains_of, comms, explain, functions, stage
from clitest import (contains, defer, equal, main, needs, pmusample, run, spawn, test, workload,
                     write)
from naming import TRACE, samples


def check(scene, cause, victim_in, culprit_in, between=(), threads=1, prefix=()):
    program = stage(scene, *prefix)
    first = chains_of("-p", program.pid)[0]
    equal((comms(first), first["cause"], first["threads"], first["deadlock"]),
          (["victim", *between, "culprit"], cause, threads, False))
    equal(first["links"][0]["pid"], program.pid)
    assert victim_in in functions(first["links"][0]), first
    assert culprit_in in functions(first["links"][-1]), first
    return first


@test
def a_mutex():
    first = check("mutex", "sleep", "handle_request", "flush_log", threads=3)
    text = pmusample("why", "-i", TRACE, "-p", first["links"][0]["pid"]).stdout
    assert re.search(r'\n3 threads "victim" lost [\d.]+ s in handle_request > '
                     r"\w*pthread_mutex_lock\n"
                     rf'  behind "culprit" \(tid {first["links"][1]["tid"]}\), which held them up '
                     r"in slow_sleep > usleep\n    sleeping by its own choice\n", text), text
    equal(comms(explain("-i", TRACE)["chains"][0]), ["victim", "culprit"])


@test
def a_signals_sender_is_not_taken_for_the_owner():
    check("signalled", "sleep", "handle_request", "flush_log")
    found = [sample for sample in samples() if sample["comm"] == "victim" and sample.get("waker")]
    equal({sample["syscall"]["owner"] for sample in found
           if sample["waker"]["signal"] and sample["syscall"]["name"] == "futex"}, {None})
    assert not any("pest" in comms(chain) for chain in explain("-i", TRACE)["chains"]
                   if chain["cause"] != "cpu")


@test
def a_condition_variable():
    check("condition", "running", "consume", "slow_work")


@test
def threads_that_are_all_woken_at_once_are_no_pool():
    check("broadcast", "sleep", "consume", "announce", threads=3)


@test
def a_pipe():
    first = check("pipe", "running", "read_answer", "slow_work")
    assert first["links"][0]["waits_on"].startswith("pipe:[")


@test
def a_unix_socket():
    check("unix", "running", "read_answer", "slow_work")


@test
def a_tcp_connection():
    check("tcp", "running", "read_answer", "slow_work")


@test
def a_connection_that_the_server_has_not_accepted():
    check("backlog", "running", "read_answer", "slow_work")


@test
def a_files_lock():
    first = check("flock", "sleep", "want_file", "hold_file")
    equal(first["links"][0]["waits_on"], os.path.abspath("lock"))


@test
def a_child():
    check("child", "running", "run_child", "slow_work")


@test
def of_several_children_it_is_the_one_that_is_awaited():
    chains_of("-p", stage("children").pid)
    answer = explain("-i", TRACE)
    equal([comms(chain)[:2] for chain in answer["chains"] + answer["others"]
           if comms(chain)[0] == "victim" and chain["cause"] != "cpu"], [["victim", "culprit"]])


@test
def several_hops():
    check("hops", "running", "handle_request", "slow_work", ["middle"], 3)


@test
def a_hang_that_began_earlier_and_never_ends():
    check("hang", "sleep", "handle_request", "sleep_for_ever", ["middle", "server"], 3)


@test
def a_deadlock_in_a_container():
    stage("deadlock", "unshare", "--pid", "--kill-child")
    first, = [chain for chain in chains_of("-a") if chain["deadlock"]]
    equal({link["comm"]: functions(link)[functions(link).index("begin") - 1]
           for link in first["links"]}, {"left": "left_then_right", "right": "right_then_left"})
    text = pmusample("why", "-i", TRACE).stdout
    assert re.match(r".*\n\nDeadlock: 2 threads", text), text


@test
def an_owner_that_is_gone_is_not_guessed():
    first = chains_of("-p", stage("abandoned").pid)[0]
    equal((comms(first), first["cause"]), (["victim"], "unknown"))
    contains(pmusample("why", "-i", TRACE).stdout, "cause unknown")


@test
def starvation_names_who_had_the_cpu():
    first = check("starved", "cpu", "be_nice", "hog")
    equal([link["state"] for link in first["links"]], ["runnable", "running"])


@test
def a_culprit_keeps_its_blame_while_the_profiler_has_its_cpu():
    program = stage("pipe", "taskset", 1, "nice")
    spawn("taskset", 1, shutil.copy("/bin/dash", "./pmusample-hog"), "-c", "while :; do :; done")
    # The culprit now gets a tenth of the CPU.
    found = sum(chain["time"] for chain in chains_of("-p", program.pid, seconds=3)
                if comms(chain) == ["victim", "culprit"])
    assert found > 1e9, found


def make_cgroup(controller):
    write("/sys/fs/cgroup/cgroup.subtree_control", f"+{controller}")
    os.mkdir("/sys/fs/cgroup/why")
    defer(run, "sh", "-c", "until rmdir /sys/fs/cgroup/why; do sleep 0.1; done")
    return "sh", "-c", 'echo $$ >/sys/fs/cgroup/why/cgroup.procs; exec "$@"', "sh"


@test
def a_throttled_cgroup():
    stage("busy", *make_cgroup("cpu"))
    write("/sys/fs/cgroup/why/cpu.max", "20000 100000")
    first = chains_of("-G", "/why")[0]
    equal((comms(first), first["cause"], first["links"][0]["cgroup"]),
          (["victim"], "throttled", "/why"))


@test
def a_slow_disk():
    needs("loop-module")
    run("modprobe", "loop")
    Path("disk").write_bytes(bytes(1 << 20))
    device = run("losetup", "--find", "--show", "disk").stdout.strip()
    defer(run, "losetup", "-d", device)
    enter, number = make_cgroup("io"), os.stat(device).st_rdev
    write("/sys/fs/cgroup/why/io.max", f"{os.major(number)}:{os.minor(number)} wbps={4 << 20}")
    first = check("disk", "disk", "handle_request", "sync_file", threads=3,
                  prefix=(*enter, "env", f"DISK={device}"))
    equal(first["links"][1]["waits_on"], device)


@test
def idle_is_not_stuck():
    program = stage("idle")
    # On a busy host the pool does wait a little, for a CPU or for the ticker's own work.
    equal([chain for chain in chains_of("-p", program.pid)
           if chain["cause"] not in ("cpu", "running")], [])
    equal(comms(explain("-i", TRACE, "-p", program.pid)["others"][0]), ["unused"])


@test
def a_command_and_its_python_frames():
    write("app.py", "import threading, time\nlock = threading.Lock()\n"
          "def slow():\n with lock: time.sleep(1.5)\n"
          "def waits():\n with lock: pass\n"
          "threading.Thread(target=slow).start(); time.sleep(0.1); waits(); print('out')")
    first = next(chain for chain in explain("--", sys.executable, "-S", "app.py")["chains"]
                 if chain["cause"] != "cpu")
    assert "waits" in functions(first["links"][0]) and "slow" in functions(first["links"][1]), first


@test
def an_idle_python_pool_is_not_stuck_nor_the_reader_of_its_log():
    program = spawn(sys.executable, "-Sc", "import concurrent.futures as futures, time\n"
                    "pool = futures.ThreadPoolExecutor(3); list(pool.map(time.sleep, [0.2] * 3))\n"
                    "print(flush=True); time.sleep(999)", stdout=subprocess.PIPE)
    program.stdout.read(1)
    spawn("cat", stdin=program.stdout)
    equal(chains_of("-p", program.pid), [])
    contains(pmusample("why", "-i", TRACE, "-p", program.pid).stdout, " in _worker > futex\n")


@test
def the_gil_leads_to_the_thread_that_has_it():
    program = spawn(sys.executable, "-Sc", "import _thread, time\n"
                    "def light():\n while True: time.sleep(0.001)\n"
                    "def hog():\n while True: pass\n"
                    "[_thread.start_new_thread(light, ()) for _ in range(3)]\n"
                    "print(flush=True); hog()", stdout=subprocess.PIPE)
    program.stdout.read(1)
    first = next(chain for chain in chains_of("-p", program.pid) if len(chain["links"]) > 1)
    contains(functions(first["links"][0]), "light", "[waiting for the GIL]")
    contains(functions(first["links"][1]), "hog")


@test
def the_wall_report_leads_with_the_programs_own_functions():
    pmusample("record", "-e", "wall", "-F", 20, "-d", 1.5, "-p", stage("mutex").pid)
    text = pmusample("report").stdout
    rows = [row.split()[-4:] for row in text.partition("Waits in\n")[2].splitlines()]
    equal(sorted(rows[:2]),
          [["8", name, "take", "pthread_cond_wait"] for name in ("pool", "unused")])
    equal(rows[2], ["3", "victim", "handle_request", "pthread_mutex_lock"])


@test
def bad_input_is_refused_by_its_cause():
    contains(pmusample("why", "-p", 4000000, status=1).stderr, "no such process: 4000000")
    contains(pmusample("why", "-G", "none", status=1).stderr, "no such cgroup")
    pmusample("record", "-e", "cpu-clock", workload("stuck"), status=2)
    contains(pmusample("why", "-i", TRACE, status=1).stderr, "the trace has no waits")


main()
