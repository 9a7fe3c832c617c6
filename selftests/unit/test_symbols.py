# SPDX-License-Identifier: GPL-2.0-only
"""Names, from files that the compiler made. What is right comes from binutils."""

import os
import random
import re
import shutil
import struct
from pathlib import Path

import synth
from clitest import contains, defer, equal, main, pmusample, run, script, spawn, test, write
from programs import SOURCE, Program, unknown_because
from traces import (EM_AARCH64, EM_PPC64, bare_sample, leaves, map_other, names, new_trace, records,
                    samples, save)

NO_PID = 1 << 23    # above any that a process can have


@test
def each_byte_of_a_function_has_its_name():
    for flags in ["-pie"], ["-no-pie"], ["-shared", "-fPIC"]:
        app = Program("app", *flags)
        trace, size = app.trace(), app.symbols["hidden"][1]
        for offset in range(size + 1):
            trace.sample(9, [app.address("hidden", offset)] * 2)
        stacks = [sample["ustack"] for sample in samples(trace.save("x.pms"))]
        equal([(leaf["sym"], leaf["offset"]) for leaf, _ in stacks[:-1]],
              [("hidden", offset) for offset in range(size)])
        # A return address belongs to the call before it.
        assert stacks[-1][0]["sym"] != "hidden" and stacks[0][1]["sym"] != "hidden"
        equal((stacks[-1][1]["sym"], stacks[-1][1]["file"]), ("hidden", str(app.path)))


@test
def a_stripped_file_has_dynamic_symbols_and_a_debug_file():
    for flags in [], ["-Wl,--build-id=none"]:
        app = Program("app", "-rdynamic", *flags)
        run("objcopy", "--only-keep-debug", "app", "app.debug")
        run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app")
        path = app.trace("exported", "hidden").save("x.pms")
        equal(leaves(path), ["exported", "hidden"])
        contains(samples(path, "--lines")[1]["ustack"][0]["source"], "app.c")
        if app.build_id:
            by_id = Path(f"root/usr/lib/debug/.build-id/{app.build_id[:1].hex()}")
            by_id.mkdir(parents=True)
            os.rename("app.debug", by_id / f"{app.build_id[1:].hex()}.debug")
            equal(leaves(path, "--symfs", "root"), ["exported", "hidden"])
        Program("app.debug", *flags, source=SOURCE.replace("hidden", "impostor"))
        equal(leaves(path), ["exported", None])


@test
def lines_and_inlined_frames_agree_with_addr2line():
    app = Program("app")
    trace, start, size = app.trace(), *app.symbols["hidden"]
    expected = []
    for offset in range(size):
        trace.sample(9, [app.address("hidden", offset)])
        words = run("addr2line", "-fie", "app", hex(start + offset)).stdout.split()
        expected.append(list(zip(words[::2], words[1::2])))
    assert ["inner", "outer", "hidden"] in [[name for name, _ in stack] for stack in expected]
    save(trace.save("raw.pms"), "x.pms", "lines")
    for path in "raw.pms", "x.pms":
        found = samples(path, "--lines")
        equal([[(frame["sym"], f"{frame['source']}:{frame['line']}") for frame in sample["ustack"]]
               for sample in found], expected)
        equal({sample["ustack"][-1]["inlined"] for sample in found}, {False})
        app.path.unlink(missing_ok=True)
    equal(set(leaves("x.pms")), {"hidden"})


@test
def stubs_are_named_as_objdump_names_them():
    source = "void a(void), b(void), _ZN1c1dEv(void); void e(void) { b(); a(); _ZN1c1dEv(); }"
    for prefix, flags in ("", []), ("", ["-Wl,-z,ibtplt,-z,now"]), ("aarch64-linux-gnu-", []):
        app = Program("app", "-shared", "-fPIC", "-nostdlib", *flags, source=source, prefix=prefix)
        stubs = re.findall(r"(?m)^(\w+) <(\S+@plt)>:", run(prefix + "objdump", "-dC", "app").stdout
                           .replace("()", ""))
        trace = app.trace()
        for address, _ in stubs:
            trace.sample(9, [app.base + int(address, 16)])
        equal((len(stubs), leaves(trace.save("x.pms"))), (3, [name for _, name in stubs]))


@test
def names_are_demangled():
    bomb = "_Z1f1AIiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in
                                  "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    expected = {"_ZNSt6vectorIiSaIiEE9push_backERKi":
                "std::vector<int, std::allocator<int> >::push_back",
                "_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write",
                "_RNvNtCs1234_7mycrate3foo3bar": "mycrate::foo::bar",
                "_Znot_mangled": "_Znot_mangled", "memcpy@@GLIBC_2.14": "memcpy",
                f"_Z1gI{bomb[4:]}Evv": None}
    app = synth.Binary(Path("app").absolute(), list(expected))
    trace = new_trace()
    trace.process(9, "app", app)
    trace.sample(9, app.stack(*expected)[::-1])
    for name, (raw, readable) in zip(names(samples(trace.save("x.pms"))[0]), expected.items()):
        equal(name, readable or raw)


@test
def another_file_at_the_path_gives_no_names():
    for build_id in True, False:
        app = Program("app")
        path = app.trace("main", "hidden", build_id=build_id).save("x.pms")
        equal(leaves(path), ["main", "hidden"])
        os.makedirs(f"root{app.path.parent}", exist_ok=True)
        shutil.copy2("app", f"root{app.path}")
        Program("app", source=SOURCE.replace("hidden", "hiddem"))
        unknown_because(path, "not the one that ran")
        equal(leaves(path, "--symfs", "root"), ["main", "hidden"])
        os.replace("app", f"root{app.path}")
        unknown_because(path, "not the one that ran", "--symfs", "root")
        unknown_because(path, "not on this machine")


@test
def a_fifo_or_a_device_is_not_opened():
    path = Program("app").trace("main").save("x.pms")
    for make in os.mkfifo, lambda name: os.symlink("/dev/null", name):
        os.unlink("app")
        make("app")
        unknown_because(path, "not a regular file")


@test
def a_deleted_file_is_found_through_its_process():
    app = Program("app", source="#include <unistd.h>\n"
                  'int main(void) { return write(1, "", 1) + pause(); }')
    spawn("./app", stdout=-1).stdout.read(1)
    path = app.trace("main", this_boot=True).save("x.pms")
    os.unlink("app")
    equal(leaves(path), ["main"])


@test
def a_damaged_elf_file_does_no_harm():
    app = Program("app", "-Wl,-z,noseparate-code")
    good, chance, trace = app.path.read_bytes(), random.Random(1), new_trace()
    for pid in range(1, 400):
        data = bytearray(good)
        for _ in range(chance.choice([1, 10, 100])):
            data[chance.randrange(len(data))] = chance.choice([0, 255, chance.randrange(256)])
        Path(f"{pid}").write_bytes(data)
        trace.map_file(pid, Path(f"{pid}").absolute(), app.base, app.segment[2], 0, b"")
        for name in "hidden", "exported", "main":
            address = app.address(name, 6)
            bare_sample(trace, pid, address, stack("ustack", [address], address))
    found = [sample["sym"] for sample in samples(trace.save("x.pms"), "--lines")]
    equal(len(found), 399 * 3)
    assert "process that parsed it failed" not in pmusample("report", "--json", "x.pms").stdout
    assert 200 < found.count("exported") < 399, found.count("exported")


@test
def a_recording_needs_none_of_its_files():
    app = Program("app")
    raw = app.trace("main exported hidden", "main", build_id=False).save("raw.pms")
    expected = script(raw)
    save(raw, "x.pms")
    save(raw, "z.pms", "zstd", pipe=True)
    os.unlink("app")
    for path in "x.pms", "z.pms":
        equal(script(path), expected)
        equal(run("sh", "-c", f"cat {path} | pmusample script -i -").stdout,
              pmusample("script", "-i", path).stdout)
        equal(pmusample("script", "-i", path).stderr, "")
    data = Path("x.pms").read_bytes()
    assert app.build_id in data and b"_start" not in data
    Path("x.pms").write_bytes(data[:-20])
    contains(pmusample("script", "-i", "x.pms").stderr, "names at its end are incomplete")
    broken = bytearray(data)
    symbol = next(offset for offset, _, kind in records(data) if kind == 0x8001)
    struct.pack_into("<I", broken, symbol + 32, 7)
    Path("x.pms").write_bytes(broken)
    contains(pmusample("script", "-i", "x.pms", status=1).stderr, "names at its end are damaged")


@test
def lost_records_make_names_unknown_until_they_are_sent_again():
    app = Program("app")
    trace = app.trace("main")
    state = trace.records[-3:-1]
    for again in [], state:
        trace.record(synth.LIFECYCLE_LOST, synth.words([0]))
        trace.records += again
        trace.sample(9, [app.address("main")])
    equal([(sample["comm"], sample["sym"]) for sample in samples(trace.save("x.pms"))],
          [("app", "main"), (None, None), ("app", "main")])


KALLSYMS = """0000000000000000 A fixed_percpu_data
ffffffff81000000 T _stext\r
ffffffff81000100 T schedule
ffffffff81000100 t __sched_text_start
ffffffff81000200 T _etext
ffffffff82000000 D jiffies
ffffffffc0001100 t second\t[new]
ffffffffc0001000 t first\t[new]
ffffffffc0009000 d table\t[new]
ffffffffc0010000 t other\t[stay]
"""


def kernel_frames(trace):
    write("kallsyms", KALLSYMS)
    return [(sample["sym"], sample["file"])
            for sample in samples(trace.save("x.pms"), "--kallsyms", "kallsyms")]


@test
def kernel_names_stop_where_the_text_does():
    trace, kernel = new_trace(), "[kernel.kallsyms]"
    expected = {0x81000110: ("schedule", kernel), 0x81000000: ("_stext", kernel),
                0x81000200: (None, kernel), 0x82000001: (None, kernel),
                0xc00010ff: ("first", "[new]"), 0xc0001100: ("second", "[new]"),
                0xc0005000: (None, kernel), 0xc0010010: ("other", "[stay]")}
    for address in expected:
        trace.sample(1, [], [0xffffffff << 32 | address])
    equal(kernel_frames(trace), list(expected.values()))
    unknown_because("x.pms", "another boot")
    write("hidden", re.sub(r"(?m)^\w+", "0" * 16, KALLSYMS))
    unknown_because("x.pms", "kptr_restrict", "--kallsyms", "hidden")


@test
def a_module_does_not_name_what_was_there_before_it():
    trace, address = new_trace(), 0xffffffffc0001000
    for module in None, "old", "new":
        if module:
            map_other(trace, 0, address, 0x1000, module, flags=2)
        trace.sample(1, [], [address])
    equal(kernel_frames(trace), [(None, "[kernel.kallsyms]"), (None, "[old]"), ("first", "[new]")])


def jit_trace(pid, addresses, **options):
    trace = new_trace(**options)
    trace.thread(pid, pid, "jit", synth.FORK)
    map_other(trace, pid, 0x1000, 0x1000)
    for address in addresses:
        trace.sample(pid, [address])
    return trace


@test
def a_jit_map_is_read_as_programs_write_it():
    os.mkdir("tmp")
    Path("tmp/perf-9.map").write_bytes(
        b"1000 10 LazyCompile:*a b.js:1\r\n0x1010 0x10  two\n\nrubbish\n1020 10\n-1030 10 x\n"
        b"1040 10 old\n1048 10 new\n1060 10 same\n1060 10 same\n1070 10 last")
    path = jit_trace(9, [*range(0x1000, 0x1080, 0x10), 0x1048]).save("x.pms")
    equal(leaves(path, "--symfs", "."),
          ["LazyCompile:*a b.js:1", "two", None, None, "old", "new", "same", "last", None])
    contains(pmusample("script", "-i", path, "--symfs", ".").stderr, "perf-9.map: ignored 3 lines")


def as_people_save_it(text):
    """Forms that must give the same result as the text itself."""
    for end in "\n", "\r\n", "\r", " \n", "\n \n", "\n\t":
        yield text.replace("\n", end).encode()
    yield text.replace("\n", "\r\n").encode("utf-8-sig")
    yield text.rstrip().encode()
    yield text.replace(" ", "\t").encode()
    yield text.replace(" ", "  ").encode()


@test
def a_jit_map_is_read_as_people_save_it():
    os.mkdir("tmp")
    file, text = Path("tmp/perf-9.map"), f"1000 10 café\n1010 10 {'n' * 20000}\n1020 10 last\n"
    path = jit_trace(9, [0x1000, 0x1010, 0x1020]).save("x.pms")
    for data in as_people_save_it(text):
        file.write_bytes(data)
        equal(leaves(path, "--symfs", "."), ["café", "n" * 4095, "last"])
    for data, reason in (text.encode("utf-16"), "in UTF-8 text"), (b"", "it is empty"):
        file.write_bytes(data)
        unknown_because(path, reason, "--symfs", ".")


@test
def kallsyms_is_read_as_people_save_it():
    trace, text = new_trace(), KALLSYMS.replace("\r", "").split("\n", 1)[1]
    for address in 0x81000000, 0x81000110, 0xc0010010:
        trace.sample(1, [], [0xffffffff << 32 | address])
    path = trace.save("x.pms")
    for data in as_people_save_it(text):
        Path("copy").write_bytes(data)
        equal([(sample["sym"], sample["file"]) for sample in samples(path, "--kallsyms", "copy")],
              [("_stext", "[kernel.kallsyms]"), ("schedule", "[kernel.kallsyms]"),
               ("other", "[stay]")])
    by_name = "\n".join(sorted(text.splitlines(), key=lambda line: line.split()[2]))
    for data, reason in (text.encode("utf-16"), "in UTF-8 text"), (by_name.encode(), "sort it"):
        Path("copy").write_bytes(data)
        unknown_because(path, reason, "--kallsyms", "copy")
    write("copy", text.replace("T schedule", "schedule"))
    contains(pmusample("script", "-i", path, "--kallsyms", "copy").stderr, "copy: ignored 1 line")


@test
def the_unfinished_last_line_of_a_jit_is_not_a_name():
    pid = NO_PID + os.getpid()
    path = jit_trace(pid, [0x1000, 0x1010], this_boot=True).save("x.pms")
    write(f"/tmp/perf-{pid}.map", "1000 10 whole\n1010 10 tor")
    defer(os.unlink, f"/tmp/perf-{pid}.map")
    equal(leaves(path), ["whole", None])
    contains(pmusample("script", "-i", path).stderr, "ignored 1 line")


@test
def a_jit_map_from_another_life_of_the_pid_is_refused():
    pid = NO_PID + os.getpid()
    trace, name = jit_trace(pid, [0x1000], this_boot=True), f"/tmp/perf-{pid}.map"
    trace.advance(10 * 10**9)
    trace.thread(pid, pid, "jit", synth.EXIT, start=synth.START)
    path = trace.save("x.pms")
    write(name, "1000 10 mine\n")
    defer(os.unlink, name)
    for seconds in -1, 11:
        os.utime(name, ns=(0, trace.realtime + seconds * 10**9))
        unknown_because(path, "not written while the process lived")
    os.utime(name, ns=(0, trace.realtime + 5 * 10**9))
    equal(leaves(path), ["mine"])


def stack(kind, frames, link):
    return synth.section(kind, synth.words([*frames, link]), 3, count=len(frames))


def function(name, body):
    return (f".globl {name}\n.type {name},@function\n{name}:\n.cfi_startproc\n{body}\n"
            f".cfi_endproc\n.size {name},.-{name}\n")


def check_link(machine, prefix, body, cases):
    """Each case is the leaf's instruction, the link register, the walk's second frame, and what
    lies between the leaf and main."""
    source = function("leaf", body) + "".join(function(name, "nop; nop") for name in
                                              ("caller", "stale", "main", "_start"))
    app = Program("app", "-nostdlib", "-x", "assembler", source=source, prefix=prefix)
    trace = app.trace(machine=machine)
    for index, link, second, _ in cases:
        frames = [app.address("leaf", 4 * index),
                  *(app.address(name, 4) for name in (*second.split(), "main"))]
        bare_sample(trace, 9, frames[0], stack("ustack", frames, app.address(link, 4)))
    save(trace.save("raw.pms"), "x.pms")
    for path in "raw.pms", "x.pms":
        equal([names(sample) for sample in samples(path)],
              [["leaf", *case[3].split(), "main"] for case in cases])
        app.path.unlink(missing_ok=True)


@test
def the_link_register_on_arm64():
    check_link(EM_AARCH64, "aarch64-linux-gnu-",
               "stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset 29, -16;"
               ".cfi_offset 30, -8; mov x29, sp; .rept 10; nop; .endr; ldp x29, x30, [sp], 16;"
               ".cfi_restore 30; .cfi_restore 29; .cfi_def_cfa_offset 0; ret",
               [(0, "caller", "", "caller"), (0, "leaf", "", "leaf"), (1, "caller", "", "caller"),
                (2, "caller", "caller", "caller"), (3, "leaf", "caller", "caller"),
                (11, "stale", "caller", "caller"), (13, "caller", "", "caller")])


@test
def the_link_register_on_power():
    check_link(EM_PPC64, "powerpc64le-linux-gnu-",
               "stdu 1, -32(1); .cfi_def_cfa_offset 32; mflr 0; .cfi_register 65, 0;"
               "std 0, 48(1); .cfi_offset 65, 16; nop; addi 1, 1, 32; .cfi_def_cfa_offset 0; blr",
               [(0, "caller", "", "caller"), (1, "caller", "stale", "caller"),
                (2, "caller", "stale", "caller"), (3, "leaf", "caller", "caller"),
                (3, "stale", "caller", "caller"), (5, "caller", "", "caller")])


@test
def the_link_register_in_the_kernel():
    chain = ["leaf", "caller", "main"]
    kernel, trace = synth.Kernel(Path("kallsyms"), chain), new_trace(EM_AARCH64)
    for link, frames in (("caller", ["leaf", "main"]), ("caller", chain), ("leaf", chain),
                         ("_etext", chain)):
        bare_sample(trace, 1, kernel.address("leaf"),
                    stack("kstack", kernel.stack(*frames), kernel.address(link)), kernel=True)
    equal([names(sample, "kstack") for sample in
           samples(trace.save("x.pms"), "--kallsyms", "kallsyms")], [chain] * 4)


@test
def a_stack_copy_is_unwound_and_says_why_it_ends():
    app = Program("app", "-nostdlib", "-x", "assembler", source=(
        function("leaf", "nop; .cfi_def_cfa_offset 16; .cfi_offset 6, -16; nop")
        + function("middle", ".cfi_def_cfa 6, 16; nop; nop")
        + function("_start", ".cfi_undefined 16; nop; nop")
        + ".type bare,@function; bare: nop; nop; .size bare, 2\n"))
    trace, top, middle = app.trace(), 0x7000, app.address("middle")
    cases = [([top + 24, middle, 0, 0, app.address("_start")], "leaf middle _start", "end"),
             ([top + 24, middle, 0, 0], "leaf middle", "copy"),
             ([top, middle], "leaf middle", "bad_frame"),
             ([0, app.address("bare")], "leaf bare", "no_cfi"),
             ([0, app.address("leaf", 2)] * 200, "leaf " * 127, "depth")]
    for words, _, _ in cases:
        registers = [0] * 7 + [top] + [0] * 8 + [app.address("leaf")]
        bare_sample(trace, 9, registers[16], synth.section("stackcopy", synth.words(
            [2**17 - 1, top, 8 * len(words), *registers, *words]), 1, count=17))
    save(trace.save("raw.pms"), "x.pms")
    for path in "raw.pms", "x.pms":
        equal([(names(sample), sample["ustack_end"]) for sample in samples(path)],
              [(frames.split(), end) for _, frames, end in cases])
        app.path.unlink(missing_ok=True)


main()
