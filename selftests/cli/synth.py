# SPDX-License-Identifier: GPL-2.0-only
"""Build traces whose right answers are known, from the layout in kmod/uapi/pmusample.h.

    app = Binary(folder / "app", ["main", "work"])
    trace = Trace()
    trace.trigger(1, "cycles")
    trace.process(41, "app", app)
    trace.sample(41, app.stack("main", "work"), period=1000)
    trace.save(folder / "x.pms")

Stacks are written outermost first, as people read them. Times are nanoseconds
since the start of the run; without one, a record comes a millisecond after the
last. The summary is counted from what was added.
"""

import hashlib
import os
import struct
from collections import Counter, defaultdict
from pathlib import Path
from typing import Optional, Sequence, Union

Text = Union[str, bytes, Path]
Time = Optional[int]

(HEADER, ACTION, TRIGGER, COUNTER, SAMPLE, REPEAT, THREAD, FORK, EXEC, RENAME, EXIT, MAP,
 LIFECYCLE_LOST, LOST, THROTTLE, ERROR, CPU, MARK, SUMMARY, UNMAP, SYMBOL) = range(1, 22)
SAMPLERS = {name: number for number, name in enumerate(
    "thread task kstack ustack sched mem sysmem counters thread-counters branches regs "
    "stackcopy waker syscall".split(), 1)}
KINDS = ["counter", "timer", "wall", "wait", "mark"]
STATES = ["running", "runnable", "sleeping", "uninterruptible", "stopped"]
ENDS = ["end", "depth", "fault", "bad frame"]
REASONS = ["full", "busy", "budget", "gone", "overwritten", "frozen"]
START = 100 * 10**9
REALTIME = 1_700_000_000 * 10**9
MS = 10**6
EM_X86_64 = 62
FUNCTION_SIZE = 0x100


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 8)


def words(values: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def section(name: str, body: bytes, valid: int, info: int = 0, count: int = 0) -> bytes:
    return struct.pack("<BBHHH", SAMPLERS[name], info, 8 + len(body), valid, count) + body


def task_section(cgroup: int) -> bytes:
    return section("task", struct.pack("<Ii5Q", 1, 0, 0, 0, 0, 0, cgroup), 0x1f)


def sched_section(policy: int) -> bytes:
    return section("sched", struct.pack("<IiIi6Q", policy, 0, 0, 20, *[0] * 6), 0x1f)


def counters_section(values: Sequence[Optional[int]], name: str = "counters") -> bytes:
    """A value of None is absent."""
    valid = sum(1 << index for index, value in enumerate(values) if value is not None)
    return section(name, words([value or 0 for value in values]), valid, count=len(values))


def waker_section(tid: int, comm: str, time: int, runnable: int = 0) -> bytes:
    return section("waker", struct.pack("<QQII16s", runnable, START + time, tid, tid,
                                        comm.encode()), 3)


def syscall_section(number: int) -> bytes:
    return section("syscall", struct.pack("<I116x", number), 1)


def branches_section(branches: Sequence[tuple[int, int, int]]) -> bytes:
    """Each is (from, to, flags)."""
    body = b"".join(struct.pack("<QQII", *branch, 0) for branch in branches)
    return section("branches", body, 1, count=len(branches))


class Image:
    """Functions of one size, one after the other."""

    def __init__(self, names: Sequence[Text], text: int) -> None:
        self.starts = {name: text + index * FUNCTION_SIZE for index, name in enumerate(names)}

    def address(self, name: Text, offset: int = 0x10) -> int:
        return self.starts[name] + offset

    def stack(self, *names: Text) -> list[int]:
        return [self.address(name) for name in names]


class Kernel(Image):
    """Writes a file for --kallsyms. Under kptr_restrict, its addresses are zero."""

    def __init__(self, path: Path, names: Sequence[str], restricted: bool = False) -> None:
        super().__init__(["_stext", *names, "_etext"], 0xffffffff81000000)
        self.path = path
        with open(path, "w") as file:
            for name, start in self.starts.items():
                print(f"{0 if restricted else start:016x} T {name!s}", file=file)


class Binary(Image):
    """Writes a shared object with a build id, whose functions may have any name."""

    TEXT = 0x1000

    def __init__(self, path: Path, names: Sequence[Text], base: int = 0x400000) -> None:
        super().__init__(names, base + self.TEXT)
        self.path, self.base = path, base
        self.size = self.TEXT + len(names) * FUNCTION_SIZE
        self.build_id = hashlib.sha1(b"\0".join(map(os.fsencode, (path, *names)))).digest()
        # A trace that has the file already knows it by its time too.
        if not os.path.exists(path) or Path(path).read_bytes() != self.elf():
            Path(path).write_bytes(self.elf())

    def elf(self) -> bytes:
        note = struct.pack("<III4s20s", 4, 20, 3, b"GNU", self.build_id)
        note_at = 64 + 2 * 56
        strings = b"\0.note.gnu.build-id\0.text\0.symtab\0.strtab\0"
        symbols = bytes(24)
        for name, start in self.starts.items():
            symbols += struct.pack("<IBBHQQ", len(strings), 0x12, 0, 2, start - self.base,
                                   FUNCTION_SIZE)
            strings += os.fsencode(name) + b"\0"
        strings = padded(strings)
        strings_at = self.size + len(symbols)
        sections = [(0,) * 10,
                    (1, 7, 2, note_at, note_at, len(note), 0, 0, 4, 0),
                    (20, 1, 6, self.TEXT, self.TEXT, self.size - self.TEXT, 0, 0, 16, 0),
                    (26, 2, 0, 0, self.size, len(symbols), 4, 1, 8, 24),
                    (34, 3, 0, 0, strings_at, len(strings), 0, 0, 1, 0)]
        head = (struct.pack("<16sHHIQQQIHHHHHH", b"\x7fELF\2\1\1", 3, EM_X86_64, 1, 0, 64,
                            strings_at + len(strings), 0, 64, 56, 2, 64, len(sections), 4)
                + struct.pack("<II6Q", 1, 5, 0, 0, 0, self.size, self.size, 0x1000)
                + struct.pack("<II6Q", 4, 4, *[note_at] * 3, len(note), len(note), 4) + note)
        return (head.ljust(self.size, b"\0") + symbols + strings
                + b"".join(struct.pack("<IIQQQQIIQQ", *fields) for fields in sections))


class Trace:
    def __init__(self, cpus: int = 4, flags: int = 0, begin: int = 0,
                 realtime: int = REALTIME) -> None:
        """A later file of a run has a begin, and another run another realtime."""
        self.now = 0
        self.begin = begin
        self.records: list[bytes] = []
        self.actions: dict[int, int] = {}
        self.books: dict[tuple[int, int], Counter[str]] = defaultdict(Counter)
        self.sampled: dict[tuple[int, int], int] = {}
        self.record(HEADER, struct.pack("<8s6IQQ16s72s32s", b"PMUSAMPL", 0x01020304, 1, EM_X86_64,
                                        cpus, 4096, 512 << 10, realtime, START, b"synthetic boot",
                                        b"6.12.0-synthetic", b""), flags)
        self.now = begin

    def record(self, kind: int, body: bytes, flags: int = 0) -> None:
        body = padded(body)
        self.records.append(struct.pack("<IHHQ", 16 + len(body), kind, flags, START + self.now)
                            + body)

    def advance(self, time: Time) -> None:
        self.now = self.now + MS if time is None else time

    def action(self, number: int, samplers: Sequence[str] = ("kstack", "ustack"), tag: int = 0,
               filtered: bool = False) -> None:
        bits = sum(1 << SAMPLERS[name] for name in samplers)
        self.record(ACTION, struct.pack("<QQ6I", bits, tag, number, filtered, 127, 127, 0, 0))

    def trigger(self, number: int, name: str, period: int = 1000, frequency: int = 0,
                action: Optional[int] = None) -> None:
        """Without an action, it makes one of its own number."""
        if action is None:
            self.action(number)
        self.actions[number] = action or number
        kind = KINDS.index(name) if name in KINDS else 0
        nanoseconds = name in ("cpu-clock", "timer", "wall", "wait")
        self.record(TRIGGER, struct.pack("<3Q4I128s", 0 if frequency else period, frequency, 0,
                                         number, self.actions[number], kind, nanoseconds,
                                         os.fsencode(name)))

    def counter(self, index: int, name: str) -> None:
        self.record(COUNTER, struct.pack("<II128s", index, name.endswith("-clock"), name.encode()))

    def thread(self, pid: int, tid: int, comm: Text, kind: int = THREAD, parent: int = 1,
               ns_pid: Optional[int] = None, start: Time = None) -> None:
        start = start or (START + self.now if kind == FORK else 1)
        self.record(kind, struct.pack("<Q6I16s", start, pid, tid, ns_pid or pid,
                                      (ns_pid or pid) + tid - pid, parent,
                                      parent if kind == FORK else 0, os.fsencode(comm)))

    def map(self, pid: int, binary: Binary) -> None:
        self.map_file(pid, binary.path, binary.base, -(-binary.size // 4096) * 4096, 0,
                      binary.build_id)

    def map_file(self, pid: int, path: Text, start: int, size: int, offset: int,
                 build_id: bytes) -> None:
        stat = os.stat(path)
        self.record(MAP, struct.pack("<3QII3QqqI20s", start, size, offset, pid, 112, stat.st_dev,
                                     stat.st_ino, stat.st_size, stat.st_mtime_ns,
                                     stat.st_ctime_ns, len(build_id), build_id)
                    + os.fsencode(path) + b"\0", flags=1)

    def process(self, pid: int, comm: Text, *binaries: Binary, kind: int = THREAD,
                ns_pid: Optional[int] = None) -> None:
        self.thread(pid, pid, comm, kind, ns_pid=ns_pid)
        for binary in binaries:
            self.map(pid, binary)

    def sample(self, pid: int, ustack: Sequence[int], kstack: Sequence[int] = (), *,
               tid: Optional[int] = None, period: int = 1000, cpu: int = 0, trigger: int = 1,
               state: str = "running", end: str = "end", sections: bytes = b"",
               time: Time = None) -> None:
        self.advance(time)
        self.sampled[tid or pid, trigger] = self.now
        self.books[trigger, cpu]["delivered"] += 1
        self.record(SAMPLE, struct.pack("<QQIIHBBBBH", period, (kstack or ustack)[-1], pid,
                                        tid or pid, cpu, trigger, self.actions[trigger],
                                        not kstack, STATES.index(state), 0)
                    + section("kstack", words(kstack[::-1]), 1, 0, len(kstack))
                    + section("ustack", words(ustack[::-1]), 1, ENDS.index(end), len(ustack))
                    + sections)

    def repeat(self, tid: int, cpu: int = 0, trigger: int = 1, time: Time = None) -> None:
        self.advance(time)
        self.books[trigger, cpu]["delivered"] += 1
        self.record(REPEAT, struct.pack("<QIHBB", START + self.sampled[tid, trigger], tid, cpu,
                                        trigger, 0))

    def filtered(self, count: int, cpu: int = 0, trigger: int = 1) -> None:
        self.books[trigger, cpu]["filtered"] += count

    def lost(self, count: int, reason: str = "full", cpu: int = 0, trigger: int = 1,
             time: Time = None) -> None:
        since = self.now
        self.advance(time)
        self.books[trigger, cpu][reason] += count
        self.record(LOST, struct.pack("<QQHBBI", count, START + since, cpu, trigger,
                                      REASONS.index(reason), 0))

    def throttle(self, episodes: int, duration: int, cpu: int = 0, trigger: int = 1,
                 time: Time = None) -> None:
        self.advance(time)
        self.books[trigger, cpu].update(episodes=episodes, duration=duration)
        self.record(THROTTLE, struct.pack("<QQHB", episodes, duration, cpu, trigger))

    def mark(self, value: int, pid: int = 1, time: Time = None) -> None:
        self.advance(time)
        self.record(MARK, struct.pack("<Q4I", value, pid, pid, 0, 0))

    def summary(self) -> None:
        rows = []
        for (trigger, cpu), books in sorted(self.books.items()):
            lost = [books[reason] for reason in REASONS]
            rows.append(struct.pack("<HBBI18Q", cpu, trigger, 0, 0,
                                    books["delivered"] + books["filtered"] + sum(lost),
                                    books["delivered"], 0, books["filtered"], 0, 0, 0,
                                    *lost, 0, 0, books["episodes"], books["duration"], 0))
        self.record(SUMMARY, struct.pack("<QQ4I", START + self.begin, 0, 48, 152, len(rows), 0)
                    + b"".join(rows))

    def save(self, path: Path, complete: bool = True) -> Path:
        if complete:
            self.summary()
        with open(path, "wb") as file:
            file.writelines(self.records)
        return path
