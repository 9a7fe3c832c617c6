#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The YAML spec says what the header says, and is enough for the kernel's client, ynl."""

import fcntl
import functools
import os
import re
import select
import struct
import sys

from clitest import SOURCE, contains, defer, equal, main, read, test, wait_for, workload
from sessions import balanced

sys.path.insert(0, workload(""))
HEADER = read(f"{SOURCE}/kmod/uapi/pmusample.h")
SIZES = {"u8": 1, "u16": 2, "u32": 4, "u64": 8}
IOC_TOKEN = (2 << 29 if "ppc" in os.uname().machine else 2 << 30) | 8 << 16 | 0xBD << 8


@functools.cache
def family():
    """Loading the spec checks it against the kernel's schema."""
    from ynl import YnlFamily
    return YnlFamily(f"{SOURCE}/Documentation/netlink/pmusample.yaml",
                     workload("ynl/genetlink-legacy.yaml"))


def constant(prefix, name):
    return (prefix + name).upper().replace("-", "_")


def body(kind, name):
    return re.search(rf"^{kind} pmusample_{name} {{(.*?)^}};", HEADER, re.M | re.S).group(1)


def header_enum(name):
    values, value = {}, -1
    for entry, stated in re.findall(r"\n\t(PMUSAMPLE_\w+)(?:\s*= (\d+))?,", body("enum", name)):
        value = values[entry] = int(stated) if stated else value + 1
    return values


@test
def commands_and_attributes_have_the_headers_numbers_and_types():
    equal({constant("pmusample-cmd-", name): op.rsp_value for name, op in family().msgs.items()},
          header_enum("cmd"))
    for name, enum in ("pmusample", "attr"), ("event", "event_attr"), ("encoding", "encoding_attr"):
        attributes = family().attr_sets[name]
        by_name = {constant(attributes.yaml["name-prefix"], key): attribute
                   for key, attribute in attributes.items()}
        equal({key: attribute.value for key, attribute in by_name.items()}, header_enum(enum))
        stated = re.findall(r"(PMUSAMPLE_\w+)[ =\d]*,\t+/\* (\w+)(, repeated)?", body("enum", enum))
        assert stated
        for key, kind, repeated in stated:
            equal((key, by_name[key]["type"]),
                  (key, "binary" if kind in ("struct", "bytes") else kind))
            assert not repeated or by_name[key].is_multi, key


@test
def enums_and_flags_have_the_headers_values():
    flags = {name: 1 << int(bit)
             for name, bit in re.findall(r"#define (\w+)\s+\(1 << (\d+)\)", HEADER)}
    for name, definition in family().consts.items():
        if definition["type"] == "struct":
            continue
        prefix = definition["name-prefix"]
        if definition["type"] == "enum":
            expected = header_enum(name.replace("-", "_"))
            for no_sampler in "OBSERVED", "INTERPRETED":
                expected.pop(f"PMUSAMPLE_SECTION_{no_sampler}", None)
        else:
            expected = {key: value for key, value in flags.items()
                        if key.startswith(constant(prefix, ""))}
        equal({constant(prefix, key): entry.user_value()
               for key, entry in definition.entries.items()}, expected)


@test
def the_books_have_the_headers_layout():
    expected, offset = {}, 0
    for kind, name, slots in re.findall(r"__(u\d+) (\w+)(?:\[(\w+)\])?;", body("struct", "books")):
        reasons = header_enum(f"{name}_reason") if slots else {constant("pmusample-", name): 0}
        expected |= {key: (offset + 8 * index, kind) for key, index in reasons.items()}
        offset += SIZES[kind] * int(re.search(rf"{slots}\s+(\d+)", HEADER)[1] if slots else 1)
    found, size = {}, 0
    for member in family().consts["books"]:
        if "spare" not in member.name:
            found[constant("pmusample-", member.name)] = size, member.type
        size += SIZES[member.type]
    equal((found, size), (expected, offset))


@test
def the_modules_policy_is_the_specs():
    """The kernel itself says which attributes the policy takes, with their types and masks."""
    from ynl import YnlFamily
    control = YnlFamily(workload("ynl/nlctrl.yaml"), workload("ynl/genetlink-legacy.yaml"))
    # That spec has the numbers of mask and pad the wrong way round.
    rules = control.attr_sets["policy-attrs"]
    rules.attrs_by_val[12] = rules["mask"]
    policies = {}
    for reply in control.dump("getpolicy", {"family-name": "pmusample"}):
        if rule := reply.get("policy"):
            policies.setdefault(rule["policy-id"], {})[rule["attr-id"]] = rule

    def compare(policy, attributes):
        attributes = [attribute for attribute in attributes if attribute["type"] != "pad"]
        equal({number: rule["type"] for number, rule in policy.items()},
              {attribute.value: attribute["type"].replace("nest", "nested")
               for attribute in attributes})
        for attribute in attributes:
            rule = policy[attribute.value]
            if "mask" in rule or attribute.name.endswith("flags"):
                equal(rule.get("mask"), family().consts[attribute["enum"]].get_mask())
            if "nested-attributes" in attribute:
                inner = family().attr_sets[attribute["nested-attributes"]]
                compare(policies[rule["policy-idx"]], [value for _, value in inner.items()])

    requested = {name for op in family().ops.values() for mode in ("do", "dump") if mode in op
                 for name in (op[mode] or {}).get("request", {}).get("attributes", [])}
    compare(policies[0], [family().attr_sets["pmusample"][name] for name in requested])


@test
def ynl_configures_runs_and_drains_a_session():
    from ynl import NlError
    ynl = family()
    device = os.open("/dev/pmusample", os.O_RDONLY)
    defer(os.close, device)
    token = {"token": struct.unpack("Q", fcntl.ioctl(device, IOC_TOKEN, bytes(8)))[0]}

    def call(name, request):
        """What comes back must be among what the spec promises."""
        mode = "do" if "do" in ynl.ops[name] else "dump"
        replies = ynl.dump(name, request) if mode == "dump" else [ynl.do(name, request) or {}]
        promised = ynl.ops[name][mode].get("reply", {}).get("attributes", [])
        equal([key for reply in replies for key in reply if key not in promised], [])
        return replies if mode == "dump" else replies[0]

    clock = {"name": "cpu-clock", "encoding": {"type": 1, "config": 0}}
    contains(call("info-get", {})["samplers"], "thread", "stackcopy")
    defer(call, "reset", {})
    call("action-set", {"action": 3, "samplers": ["thread", "kstack"], "tag": 77})
    equal(call("action-get", {})[0]["samplers"], {"thread", "kstack"})
    try:
        call("trigger-add", {"action": 3, "event": clock, "period": 1})
        raise AssertionError("a period of 1 ns was taken")
    except NlError as error:
        contains(str(error), "cpu-clock", "period")
    equal(call("trigger-add", {"action": 3, "event": {"name": "timer"}, "kind": "timer",
                               "frequency": 100}), {"trigger": 1})
    equal(call("trigger-get", {})[0]["unit"], "nanoseconds")
    call("start", {"ring-size": 1 << 20, "event": [clock]})
    wait_for(lambda: call("books-get", {})[0]["books"]["fired"] >= 5)
    call("mark", {"value": 5})
    call("stop", {})
    equal(call("session-get", {})["state"], "stopped")
    equal([count["cpu"] for count in call("counter-get", {})], list(range(os.cpu_count())))
    with open("x.pms", "wb") as file:
        while select.select([device], [], []) and "end" not in (reply := call("read", token)):
            file.write(reply.get("data", b""))
    samples = balanced("x.pms")[0]
    equal(len(samples), sum(reply["books"]["delivered"] for reply in call("books-get", {})))
    equal({(sample["action"], sample["tag"]) for sample in samples}, {(3, "0x4d")})


main()
