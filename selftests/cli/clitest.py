# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of the command line share: a TAP runner, and ways to run the tool.

A program marks its tests with @test and ends with main(). Its arguments, if any, name the
tests to run. Each test starts in an empty folder, and what it spawned is killed after it.
"""

import contextlib
import glob
import json
import os
import shutil
import subprocess
import sys
import time

HERE = os.path.dirname(os.path.abspath(__file__))
INSTALLED = os.environ.get("PMUSAMPLE_SELFTESTS", HERE)
SOURCE = os.environ.get("PMUSAMPLE_SRC", os.path.dirname(os.path.dirname(HERE)))
TIMEOUT = 120
# Debian systems with further programs: see tools/vm/guest-trees.txt.
PROGRAMS, TRIXIE = "/opt/programs", "/opt/trixie"

_tests = []
_cleanups = contextlib.ExitStack()


class Skip(Exception):
    pass


def has(feature):
    """A guest states its features. A real machine is asked."""
    if "PMUSAMPLE_FEATURES" in os.environ:
        return feature in os.environ["PMUSAMPLE_FEATURES"].split()
    machine = os.uname().machine
    return bool({
        "x86": machine == "x86_64",
        "arm64": machine == "aarch64",
        "powerpc": machine.startswith("ppc64"),
        "pmu-modes": True,
        "bpf": os.path.exists("/proc/sys/net/core/bpf_jit_enable"),
        "smp": os.cpu_count() > 1,
        "hotplug": os.path.exists("/sys/devices/system/cpu/cpu1/online"),
        "pmu": glob.glob("/sys/bus/event_source/devices/*/events/cpu[-_]cycles"),
    }.get(feature))


def needs(*features):
    for feature in features:
        if not has(feature):
            raise Skip(f"needs {feature}")


def test(function):
    _tests.append(function)
    return function


def defer(function, *arguments):
    """Call the function when the test ends."""
    _cleanups.callback(function, *arguments)


def workload(name):
    return os.path.join(INSTALLED, "workloads", name)


def inside(tree, *command):
    """A command that runs in a container of that tree, which shares /tmp and its folder there."""
    if not os.path.isdir(tree):
        raise Skip(f"needs {os.path.basename(tree)}")
    enter = ('for d in dev tmp; do mount --rbind /$d "$0/$d"; done; mount -t proc proc "$0/proc"; '
             'exec unshare --root "$0" --wd "$PWD" "$@"')
    return ["unshare", "--mount", "--pid", "--kill-child", "sh", "-ec", enter, tree, *command]


def run(*command, status=0, **options):
    """Run a command to its end, and check its exit status unless that is None."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8",
               # Under --icount the clock leaps while the guest waits for its files.
               "timeout": None if has("icount") else TIMEOUT, **options}
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    words = [str(word) for word in command]
    result = subprocess.run(words, **options)
    assert status in (None, result.returncode), \
        f"{' '.join(words)}: status {result.returncode}, not {status}\n{result.stderr}"
    return result


def pmusample(*arguments, **options):
    return run("pmusample", *arguments, **options)


def spawn(*command, **options):
    options.setdefault("stdin", subprocess.DEVNULL)
    process = subprocess.Popen([str(word) for word in command], **options)
    defer(process.wait)
    defer(process.kill)
    return process


def wait_for(condition, what="the condition"):
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        assert has("icount") or time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.05)
    return result


def script(path, *arguments, **options):
    """The objects of script --json."""
    lines = pmusample("script", "--json", "-i", path, *arguments, **options).stdout.split("\n")
    return json.loads(f"[{','.join(lines[:-1])}]")


def of_type(records, kind):
    return [record for record in records if record["type"] == kind]


def read(path):
    with open(path) as file:
        return file.read()


def write(path, value):
    with open(path, "w") as file:
        file.write(str(value))


def set_for_test(path, value):
    """Change a file of /proc or /sys until the test ends."""
    defer(write, path, read(path))
    write(path, value)


def equal(actual, expected):
    assert actual == expected, f"{actual!r} is not {expected!r}"


def contains(text, *parts):
    for part in parts:
        assert part in text, f"{part!r} is not in {text!r}"


def _run_test(function):
    folder = f"/tmp/pmusample-test.{os.getpid()}"
    with _cleanups:
        os.mkdir(folder)
        defer(shutil.rmtree, folder)
        os.chdir(folder)
        defer(os.chdir, "/")
        function()


def main():
    tests = [function for function in _tests if function.__name__ in sys.argv[1:] or
             len(sys.argv) == 1]
    failed = not tests
    print(f"TAP version 13\n1..{len(tests)}", flush=True)
    for number, function in enumerate(tests, 1):
        line, began = f"ok {number} {function.__name__}", time.monotonic()
        try:
            _run_test(function)
        except Skip as skip:
            line += f" # SKIP {skip}"
        except Exception:
            import traceback    # slow to load in an emulator
            print("\n".join(f"# {text}" for text in traceback.format_exc().splitlines()))
            line, failed = "not " + line, True
        print(f"# {time.monotonic() - began:.1f} s\n{line}", flush=True)
    sys.exit(failed)
