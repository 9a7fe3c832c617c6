# SPDX-License-Identifier: GPL-2.0-only
"""Names from what compilers and distributions put in files, beyond a plain table of symbols."""

import http.server
import json
import lzma
import os
import re
import shutil
import socket
import struct
import threading
from pathlib import Path

import synth
from clitest import contains, defer, equal, main, pmusample, run, test, write
from programs import SOURCE, Program, unknown_because
from traces import leaves, map_other, names, new_trace, samples, save

OVERLOADS = """#define KEPT __attribute__((noipa))
KEPT void parse(int) {} KEPT void parse(const char *) {}
template <class T> KEPT void parse(T *, T) {}
struct A { KEPT int get() { return 1; } KEPT int get() const { return 2; } KEPT void only(int) {} };
int main() { A a; const A b{}; parse(1); parse(""); parse(&a, a); a.only(1);
             return a.get() + b.get(); }
"""
NAMESPACE = """volatile int sink;
static inline void inner(int n) { sink = n * 3; }
namespace app {
struct S { __attribute__((noinline)) static void host(int n) { inner(n + sink); } }; }
int main(int argc, char **) { app::S::host(argc); }
"""
GO = """package main
//go:noinline
func hot(n int) int { return n * n }
func main() { println(hot(3)) }
"""


def both_ways(trace):
    """The trace as it is and with a trailer, whose file is deleted before it is read."""
    save(trace.save("raw.pms"), "x.pms", "lines")
    yield "raw.pms"
    os.unlink("app")
    yield "x.pms"


@test
def stripped_code_is_split_by_function():
    for flags in ["-pie"], ["-no-pie"], ["-static", "-no-pie"]:
        app = Program("app", *flags)
        run("strip", "app")
        starts = [app.symbols[name][0] for name in ("hidden", "exported")]
        for path in both_ways(app.trace("exported hidden", "exported hidden", "exported")):
            equal([(sample["sym"], int(sample["function_start"], 16)) for sample in samples(path)],
                  [(None, starts[0]), (None, starts[0]), (None, starts[1])])
            equal(pmusample("export", "-f", "folded", "--weight", "samples", path).stdout,
                  "app;[cut];app+{1:#x} 1\napp;[cut];app+{1:#x};app+{0:#x} 2\n".format(*starts))
            report = pmusample("report", path).stdout
            contains(report, f"app+{starts[0]:#x}", f"100.00% in {app.path}: it is stripped")
            equal(report.count("install the debug symbols of app"), 1)
            table, = json.loads(pmusample("report", "--json", path).stdout)["tables"]
            equal([(row["function"], row["function_start"]) for row in table["rows"]],
                  [(None, hex(start)) for start in starts])


@test
def a_report_says_which_code_has_no_name_and_why():
    app = Program("app")
    trace = app.trace(*["main"] * 97)
    trace.map_file(9, shutil.copy("app", os.path.abspath("node")), 0x10000, 0x1000, 0, b"")
    map_other(trace, 9, 0x20000, 0x1000)
    for address in 0x10010, 0x20010, 0x30010:
        trace.sample(9, [address])
    os.unlink("node")
    contains(pmusample("report", trace.save("x.pms")).stdout,
             "/node: it is not on this machine", "1.00% in [unknown]: the trace has no map",
             "1.00% in [anon]: the JIT wrote no /tmp/perf-PID.map; run node with --perf-basic-prof")
    assert "No names" not in pmusample("report", app.trace("main").save("x.pms")).stdout


@test
def minidebuginfo_has_the_rest_of_the_symbols():
    app = Program("app", "-rdynamic")
    run("objcopy", "--only-keep-debug", "app", "mini")
    run("objcopy", "-S", "-K", "hidden", "mini")
    Path("mini.xz").write_bytes(lzma.compress(Path("mini").read_bytes() + bytes(1 << 20)))
    run("strip", "app")
    run("objcopy", "--add-section", ".gnu_debugdata=mini.xz", "app")
    equal(leaves(app.trace("hidden", "exported").save("x.pms")), ["hidden", "exported"])


@test
def a_stripped_go_program_has_its_names():
    write("app.go", GO)
    for mode in "exe", "pie":
        run("go", "build", f"-buildmode={mode}", "-o", "app", "app.go", timeout=None,
            env={**os.environ, "GOCACHE": os.path.abspath("cache"), "GOPATH": "/nonexistent"})
        app = Program("app", source=None)
        run("strip", "app")
        wanted = ["main.hot", "main.main", "runtime.mallocgc"]
        equal(leaves(app.trace(*wanted).save("x.pms")), wanted)


@test
def overloads_stay_apart_and_other_names_stay_short():
    app = Program("app", "-x", "c++", source=OVERLOADS)
    expected = {"_Z5parsei": "parse(int)", "_Z5parsePKc": "parse(char const*)",
                "_ZN1A3getEv": "A::get()", "_ZN1A4onlyEi": "A::only",
                "_Z5parseI1AEvPT_S1_": "parse<A>"}
    for path in both_ways(app.trace(*(f"main {name}" for name in expected), offset=0)):
        equal(leaves(path), list(expected.values()))
        equal(len(pmusample("export", "-f", "folded", path).stdout.splitlines()), len(expected))
        contains(pmusample("report", "--callers", "parse(char const*)", path).stdout, "20.00%")


@test
def of_aliases_the_usual_name_wins():
    library = os.path.realpath(run("gcc", "-print-file-name=libc.so.6").stdout.strip())
    app = Program(shutil.copy(library, "app"), "--dynamic", source=None)
    wanted = ["free", "malloc", "strtol", "read", "open"]
    equal(leaves(app.trace(*wanted).save("x.pms")), wanted)


@test
def inlined_frames_are_found_in_namespaces_and_split_units():
    for compiler, *flags in (("clang",), ("gcc", "-gsplit-dwarf"), ("clang", "-gsplit-dwarf"),
                             ("gcc", "-gsplit-dwarf", "-gdwarf-4")):
        app = Program("app", "-x", "c++", *flags, source=NAMESPACE, compiler=compiler)
        trace, host = app.trace(), "_ZN3app1S4hostEi"
        for offset in range(app.symbols[host][1]):
            trace.sample(9, [app.address(host, offset)])
        for path in both_ways(trace):
            assert ["inner", "app::S::host"] in [
                names(sample) for sample in samples(path, "--lines")], (compiler, flags)


@test
def a_file_that_merely_shares_a_build_id_gives_no_names():
    flags = "-s", "-rdynamic", "-Wl,--build-id=0x1234567890"
    old = Program("app", *flags[1:])
    trace = old.trace("hidden", this_boot=True)
    Program("new", *flags[1:], source=SOURCE.replace("hidden", "hiddem"))
    os.utime("new", ns=(0, os.stat("app").st_mtime_ns))
    os.replace("new", "app")
    trace.thread(10, 10, "app")
    trace.map_file(10, old.path, old.base + old.segment[1], old.segment[2], old.segment[0],
                   old.build_id)
    trace.sample(10, [old.address("hidden")])
    equal(leaves(trace.save("x.pms")), [None, "hiddem"])


@test
def a_truncated_or_huge_file_gives_a_warning():
    app = Program("app")
    data = bytearray(app.path.read_bytes())
    app.path.write_bytes(data[:len(data) // 2])
    unknown_because(app.trace("main").save("x.pms"), "truncated or damaged")
    table, count = struct.unpack_from("<Q12xH", data, 40)
    for header in range(table, table + 64 * count, 64):
        if data[header + 4] == 2:
            struct.pack_into("<Q", data, header + 32, 24 << 30)
    app.path.write_bytes(data)
    os.truncate("app", 25 << 30)
    unknown_because(app.trace("main").save("x.pms"), "larger than 1 GiB")


def serve(files):
    """A debuginfod server on loopback. Returns its address, and the list of what it is asked."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200 if self.path in files else 404)
            self.end_headers()
            self.wfile.write(files.get(self.path, b""))

        def log_message(self, *_):
            pass

    asked, server = [], http.server.HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    defer(server.shutdown)
    return f"http://127.0.0.1:{server.server_port}", asked


@test
def debuginfod_gives_names_but_never_to_a_recorder():
    def use(url):
        os.environ.update(DEBUGINFOD_URLS=url, no_proxy="*", DEBUGINFOD_TIMEOUT="1",
                          DEBUGINFOD_CACHE_PATH=os.path.abspath(re.sub(r"\D", "", url)))

    app = Program("app")
    full = app.path.read_bytes()
    run("strip", "app")
    url, asked = serve({f"/buildid/{app.build_id.hex()}/{kind}": data for kind, data in (
        ("debuginfo", full), ("executable", app.path.read_bytes()))})
    defer(os.environ.pop, "DEBUGINFOD_URLS")
    use(url)
    save(app.trace("hidden").save("raw.pms"), "x.pms")
    equal(asked, [])
    equal(leaves("x.pms"), ["hidden"])
    os.unlink("app")
    equal((leaves("x.pms"), len(asked)), (["hidden"], 1))
    equal((leaves("raw.pms"), len(asked)), (["hidden"], 2))

    with socket.create_server(("127.0.0.1", 0)) as silent:
        use(f"http://127.0.0.1:{silent.getsockname()[1]}")
        unknown_because("x.pms", "debuginfod is not asked again")


@test
def a_debug_file_names_a_program_that_is_gone():
    for flags in (), ("-no-pie",):
        app = Program("app", *flags)
        debug = f"root/usr/lib/debug/.build-id/{app.build_id[:1].hex()}"
        os.makedirs(debug, exist_ok=True)
        run("objcopy", "--only-keep-debug", "app", f"{debug}/{app.build_id[1:].hex()}.debug")
        run("strip", "app")
        save(app.trace("hidden").save("raw.pms"), "x.pms")
        os.unlink("app")
        equal((leaves("x.pms"), leaves("x.pms", "--symfs", "root")), ([None], ["hidden"]))


@test
def a_file_with_no_section_headers_is_split_by_function():
    app = Program("app")
    data = bytearray(app.path.read_bytes())
    data[0x28:0x30], data[0x3c:0x40] = bytes(8), bytes(4)
    app.path.write_bytes(data)
    contains(pmusample("report", "-i", app.trace("hidden").save("x.pms")).stdout,
             f"app+{app.symbols['hidden'][0]:#x}")


@test
def instances_of_a_rust_function_stay_apart():
    names = [f"_ZN1r1g17h{digit}123456789abcdefE" for digit in "01"]
    source = "".join(f"int {name}(void) {{ return {i}; }}" for i, name in enumerate(names))
    app = Program("app", source=source + "int main(void) { return 0; }")
    equal(leaves(app.trace(*names).save("x.pms")),
          ["r::g::h0123456789abcdef", "r::g::h1123456789abcdef"])


@test
def an_unmapped_file_names_nothing():
    app = Program("app")
    trace = app.trace("hidden")
    trace.record(synth.UNMAP, struct.pack("<QQII", app.address("hidden", 0), 2, 9, 0))
    for name in "hidden", "main":
        trace.sample(9, [app.address(name)])
    equal(leaves(trace.save("x.pms")), ["hidden", None, "main"])


@test
def kernel_code_is_named_by_the_symbols_in_the_stream():
    trace, address = new_trace(), 0xffffffffc0001000
    for name, gone in ("before", 1), ("first", 0), ("first", 1), ("second", 0), (None, 0):
        trace.sample(1, [], [address + 0x1800])
        if name:
            trace.record(synth.SYMBOL, struct.pack("<QQII", address, 0x2000, 40, 41 + len(name))
                         + name.encode() + b"\0bpf\0", gone)
    equal(leaves(trace.save("x.pms")), ["before", None, "first", None, "second"])


main()
