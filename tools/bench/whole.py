# SPDX-License-Identifier: GPL-2.0-only
"""The cases that measure whole stacks, by tables."""

import json
import os
import struct
from collections import Counter
from pathlib import Path
from typing import Iterator

from . import profilers, sheet
from .profilers import DWARF_SAMPLES, WHOLE
from .recordings import PMUSAMPLE_SAMPLE
from .rig import Rig, call
from .sample_cost import filling_ten_rings, user_loop

USTACK, HAS_LINK = 4, 2
PYTHON = "import json, re; [re.sub('1', '2', json.dumps(list(range(99)))) for _ in range(999)]"
STOCK = {"xz": ["xz", "-c", "/usr/bin/bash"], "python3": ["python3", "-c", PYTHON],
         "a shell's pipelines": ["sh", "-c", "for i in $(seq 30); do ls /usr | sed s/a/b/; done"]}
PROGRAMS = "/opt/programs"
BUILD = """cd /dev/shm; for i in $(seq 12); do echo "#include <stddef.h>
int f$i(void) { return $i; }" >f$i.c; done; make -sB CC=tcc $(ls f*.c | sed s/c$/o/)"""
REDIS = """redis-server --save '' --port 0 --unixsocket /dev/shm/redis &
until redis-cli -s /dev/shm/redis ping; do sleep 0.1; done
redis-benchmark -s /dev/shm/redis -qn 1500 -t set,lpush,lrange_100,zadd
redis-cli -s /dev/shm/redis shutdown"""
CACHED_RULES = 2048


def in_tree(script: str) -> list[str]:
    return ["unshare", "--mount", "sh", "-c",
            'mount --rbind /dev $0/dev; exec chroot $0 sh -c "$1"', PROGRAMS, script]


def tables(rig: Rig) -> None:
    with_fp = user_loop(rig)
    job = [rig.scratch / "workload-nofp", *with_fp[1:]]
    sheet.heading("A user loop, 22 frames without frame pointers")
    sheet.row("for each sample", rig.unit, "in the file")
    ours = profilers.pmusample(rig, job, WHOLE)
    sheet.row(f"pmusample {WHOLE}", ours.time, ours.file_bytes)
    sheet.target("stacks that are cut, in percent", 100 * cut_share(rig.data), 0.5)
    changing = [job[0], *filling_ten_rings(rig, 20, "wander")[1:]]
    wandering = profilers.pmusample(rig, changing, WHOLE)
    sheet.row("the same, if each stack is new", wandering.time, wandering.file_bytes)
    if not rig.peers:
        return
    short = [job[0], *rig.lasting(DWARF_SAMPLES, "stack", 22, 0)[1:]]
    dwarf = profilers.perf_dwarf(rig, short)
    sheet.row("perf record --call-graph dwarf", dwarf.time, dwarf.file_bytes)
    chain = profilers.perf(rig, with_fp, "-g")
    sheet.row("perf record -g, with them", chain.time, chain.file_bytes)
    sheet.target("of perf with dwarf", ours.time / dwarf.time, 0.15)
    sheet.target("the same, if each stack is new", wandering.time / dwarf.time, 0.15)
    sheet.target("of perf with frame pointers", ours.time / chain.time, 1.0)
    sheet.target("the file, of perf.data with dwarf", ours.file_bytes / dwarf.file_bytes, 0.05)


def walks(path: Path) -> Iterator[tuple[int, tuple[int, ...]]]:
    """For each sample, why the module's walk of the user stack ended, and its frames."""
    data, offset = path.read_bytes(), 0
    while offset < len(data):
        length, kind = struct.unpack_from("=IH", data, offset)
        at = offset + 48
        while kind == PMUSAMPLE_SAMPLE and at < offset + length:
            section, end, size, valid, count = struct.unpack_from("=BBHHH", data, at)
            if section == USTACK:
                # Where the link register follows, the tool has yet to decide on the leaf's caller.
                yield end, struct.unpack_from(f"={1 if valid & HAS_LINK else count}Q", data, at + 8)
            at += size
        offset += length


def cut_share(path: Path) -> float:
    ends = [bool(end) for end, frames in walks(path) if frames]
    return sum(ends) / len(ends)


def misses(path: Path) -> float:
    """For each sample, replayed on a cache like the module's."""
    cache: dict[int, int] = {}
    stacks = [frames for _, frames in walks(path) if frames]
    align, count = 1 if os.uname().machine == "x86_64" else 4, 0
    for address in (address for frames in stacks for address in frames):
        slot = (address ^ address // CACHED_RULES) // align % CACHED_RULES
        spare = slot ^ CACHED_RULES // 2
        if address not in (cache.get(slot), cache.get(spare)):
            count += 1
            cache |= {spare: cache[slot], slot: address} if slot in cache else {slot: address}
    return count / len(stacks)


def differing_share(rig: Rig) -> float:
    """Of the frames that libdw's rules find in each sample's copy of the stack."""
    text = rig.scratch / "json"
    call(["pmusample", "script", "--json", "--interpreter", "-i", rig.data], text)
    samples = [json.loads(line) for line in text.read_bytes().splitlines()
               if line.startswith(b'{"type":"sample"')]
    total = same = 0
    reasons: Counter[str] = Counter()
    for sample, (end, ours) in zip(samples, walks(rig.data)):
        theirs = [int(frame["addr"], 16) for frame in sample["ustack"] or []
                  if "lang" not in frame]
        total += len(theirs) if end or len(ours) > 1 else len(theirs[:1])
        same += sum(left == right for left, right in zip(ours, theirs))
        if end or list(ours) != theirs[:len(ours)]:
            reasons[f"ends {end} and {sample['ustack_end']}, in {sample['sym']}"] += 1
    for reason, count in reasons.most_common(5):
        sheet.row(f"  {reason}", count)
    return 1 - same / total


def stock(rig: Rig) -> None:
    sheet.heading("Stock programs, from their first sample, in percent")
    more = {"redis": in_tree(REDIS), "a build": in_tree(BUILD)} if os.path.isdir(PROGRAMS) else {}
    for name, command in (STOCK | more).items():
        # While a guest waits for a file its clock leaps, and samples give up on their tables.
        call(["pmusample", "record", "-o", rig.data, "--", *command])
        record = ["pmusample", "record", "-e", rig.event, "-o", rig.data]
        call([*record, "-c", 4 * rig.period, "--", *command])
        sheet.target(f"{name}: stacks that are cut", 100 * cut_share(rig.data), 0.5)
        sheet.target(f"{name}: rules that miss the cache, a sample", misses(rig.data), None, 1)
        call([*record, "-c", 40 * rig.period, "-s", "ustack,stackcopy", "--stackcopy-size", "32K",
              "-m", "32M", "--", *command])
        sheet.target(f"{name}: frames that differ from libdw's", 100 * differing_share(rig), 0.1)
