# SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note

name: pmusample
protocol: genetlink-legacy
uapi-header: linux/pmusample.h
version: 1

doc: |
  Control of pmusample's sessions, and an alternative to the device for reading
  their streams. A request names its session by "session" or by "token"; with
  neither it is "default".
  Every request needs CAP_PERFMON or CAP_SYS_ADMIN in the initial user
  namespace. A refusal carries its reason as extended-ACK text, and changes
  nothing.

definitions:
  - name: session-state
    type: enum
    name-prefix: pmusample-state-
    entries: [configured, running, stopped, deleted]
  - name: session-flags
    type: flags
    name-prefix: pmusample-session-
    entries: [flight, frozen, has-reader, unread]
  - name: start-flags
    type: flags
    name-prefix: pmusample-start-
    entries: [flight, discard, multiplex, prepare, launch]
  - name: action-flags
    type: flags
    name-prefix: pmusample-action-
    entries: [from-exec, freeze, tables]
  - name: event-flags
    type: flags
    name-prefix: pmusample-event-
    entries: [exclude-user, exclude-kernel, jitter]
  - name: filter-kind
    type: enum
    name-prefix: pmusample-filter-
    entries: [none, process, thread, cgroup]
  - name: trigger-kind
    type: enum
    name-prefix: pmusample-kind-
    entries: [counter, timer, wall, wait, mark]
  - name: unit
    type: enum
    name-prefix: pmusample-unit-
    entries: [events, nanoseconds]
  - name: section-type
    type: enum
    name-prefix: pmusample-section-
    doc: The samplers.
    value-start: 1
    entries: [thread, task, kstack, ustack, sched, mem, sysmem, counters,
              thread-counters, branches, regs, stackcopy, waker, syscall, fields]
  - name: books
    type: struct
    doc: The counts of samples taken, lost and throttled, for one trigger on one CPU.
    members:
      - {name: cpu, type: u16}
      - {name: trigger, type: u8}
      - {name: flags, type: u8}
      - {name: error, type: u32}
      - {name: fired, type: u64}
      - {name: delivered, type: u64}
      - {name: pending, type: u64}
      - {name: filtered-task, type: u64}
      - {name: filtered-mode, type: u64}
      - {name: filtered-gap, type: u64}
      - {name: filtered-spare, type: u64}
      - {name: lost-full, type: u64}
      - {name: lost-busy, type: u64}
      - {name: lost-budget, type: u64}
      - {name: lost-gone, type: u64}
      - {name: lost-overwritten, type: u64}
      - {name: lost-frozen, type: u64}
      - {name: lost-spare1, type: u64}
      - {name: lost-spare2, type: u64}
      - {name: throttle-episodes, type: u64}
      - {name: throttle-duration, type: u64}
      - {name: events, type: u64}

attribute-sets:
  - name: pmusample
    name-prefix: pmusample-a-
    attributes:
      - name: pad
        type: pad
      - name: session
        type: string
        doc: The name of a session, of letters, digits and "_-.".
      - name: token
        type: u64
        doc: Names an open device and its session. PMUSAMPLE_IOC_TOKEN gives it.
      - name: owner
        type: u32
        doc: The PID of a private session's creator.
      - name: state
        type: u32
        enum: session-state
      - name: session-flags
        type: u32
        enum: session-flags
      - name: start-flags
        type: u32
        enum: start-flags
      - name: ring-size
        type: u32
        doc: Bytes, rounded up to a power of two.
      - name: start-time
        type: u64
        doc: Nanoseconds on CLOCK_MONOTONIC.
      - name: duration
        type: u64
        doc: Nanoseconds of the run, so far.
      - name: lifecycle-lost
        type: u64
        doc: Records of threads and maps that were lost.
      - name: action
        type: u32
        doc: The id of an action, from 1.
      - name: samplers
        type: u64
        enum: section-type
        enum-as-flags: true
      - name: action-flags
        type: u32
        enum: action-flags
      - name: tag
        type: u64
        doc: The user's value.
      - name: kstack-depth
        type: u32
        doc: Frames at most.
      - name: ustack-depth
        type: u32
        doc: Frames at most.
      - name: stackcopy-size
        type: u32
        doc: Bytes at most, rounded up to 8.
      - name: branch-filter
        type: u32
        doc: perf's PERF_SAMPLE_BRANCH_* bits.
      - name: signal
        type: u32
        doc: A signal to send to the sampled thread, if it belongs to the private session's creator.
      - name: filter
        type: u32
        enum: filter-kind
      - name: pid
        type: u32
        multi-attr: true
        doc: A process, in the caller's namespace.
      - name: tid
        type: u32
        multi-attr: true
        doc: A thread, in the caller's namespace.
      - name: cgroup
        type: string
        doc: A path from the caller's cgroup v2 root.
      - name: trigger
        type: u32
        doc: The id of a trigger, from 1.
      - name: kind
        type: u32
        enum: trigger-kind
      - name: event
        type: nest
        nested-attributes: event
        multi-attr: true
        doc: In trigger-add, the trigger's event. In start, one for each counter.
      - name: period
        type: u64
        doc: In the trigger's unit.
      - name: frequency
        type: u64
        doc: In Hz.
      - name: min-gap
        type: u64
        doc: The minimum time between two samples on a CPU, in nanoseconds.
      - name: cpus
        type: string
        doc: A list like "0,2-3".
      - name: unit
        type: u32
        enum: unit
      - name: books
        type: binary
        struct: books
      - name: counter
        type: u32
        doc: The index of a counter, from 0.
      - name: cpu
        type: u32
      - name: value
        type: u64
        doc: A counter's total, or a mark's value.
      - name: matched
        type: u64
        doc: The part of the value that passed the filter.
      - name: time-enabled
        type: u64
        doc: In nanoseconds.
      - name: time-running
        type: u64
        doc: In nanoseconds.
      - name: error
        type: u32
        doc: An errno.
      - name: size
        type: u32
        doc: Bytes to read at most, 1 to 32000.
      - name: data
        type: binary
        doc: The next bytes of the stream.
      - name: end
        type: flag
        doc: The stream has ended.
      - name: budget
        type: u32
        doc: The percentage of each CPU that sampling may take.
      - name: memory-limit
        type: u64
        doc: Bytes, for all runs and readers together.
      - name: memory-used
        type: u64
        doc: Bytes.
      - name: matched-enabled
        type: u64
        doc: Nanoseconds for which tasks that pass the filter ran, in a run that multiplexes.
      - name: matched-running
        type: u64
        doc: The part of matched-enabled in which the counter counted.
  - name: event
    name-prefix: pmusample-a-event-
    attributes:
      - name: name
        type: string
        doc: A label for output. The encoding selects the event.
      - name: flags
        type: u32
        enum: event-flags
      - name: encoding
        type: nest
        nested-attributes: encoding
        multi-attr: true
        doc: A counter has one, or one for each kind of core. timer, wall, wait and mark have none.
  - name: encoding
    name-prefix: pmusample-a-encoding-
    doc: The fields of struct perf_event_attr.
    attributes:
      - name: pad
        type: pad
      - name: type
        type: u32
      - name: config
        type: u64
        doc: For a tracepoint, its id in tracefs.
      - name: config1
        type: u64
      - name: config2
        type: u64
      - name: cpus
        type: string
        doc: The CPUs on which this encoding applies; by default all.

operations:
  name-prefix: pmusample-cmd-
  list:
    - name: info-get
      doc: What the module offers, and its limits.
      attribute-set: pmusample
      do:
        reply:
          attributes: [samplers, budget, memory-limit, memory-used]
    - name: session-get
      doc: One session, or as a dump all of them.
      attribute-set: pmusample
      do:
        request:
          attributes: [session, token]
        reply:
          attributes: [session, owner, state, session-flags, ring-size, start-time,
                       duration, lifecycle-lost]
      dump:
        reply:
          attributes: [session, owner, state, session-flags, ring-size, start-time,
                       duration, lifecycle-lost]
    - name: action-set
      doc: Create or replace an action. It creates a named session too.
      attribute-set: pmusample
      do:
        request:
          attributes: [session, token, action, samplers, action-flags, tag, kstack-depth,
                       ustack-depth, stackcopy-size, branch-filter, signal, pid, tid,
                       cgroup]
    - name: action-del
      doc: Remove an action. This is refused while a trigger uses it.
      attribute-set: pmusample
      do:
        request:
          attributes: [session, token, action]
    - name: action-get
      doc: The actions. The ids of tasks that have ended are 0.
      attribute-set: pmusample
      dump:
        request:
          attributes: [session, token]
        reply:
          attributes: [action, samplers, action-flags, tag, kstack-depth, ustack-depth,
                       stackcopy-size, branch-filter, signal, pid, tid, cgroup, filter]
    - name: trigger-add
      doc: Add a trigger. Its action must exist, and its event is opened once as a check.
      attribute-set: pmusample
      do:
        request:
          attributes: [session, token, action, event, period, frequency, kind, cpus,
                       min-gap]
        reply:
          attributes: [trigger]
    - name: trigger-del
      doc: Remove a trigger.
      attribute-set: pmusample
      do:
        request:
          attributes: [session, token, trigger]
    - name: trigger-get
      doc: The triggers.
      attribute-set: pmusample
      dump:
        request:
          attributes: [session, token]
        reply:
          attributes: [action, event, period, frequency, kind, cpus, min-gap, trigger,
                       unit]
    - name: start
      doc: >-
        Begin a run. Each event is a counter that takes no samples. If an action is given,
        counter-get reports as "matched" the part of each count that passed its filter.
        With the flag multiplex the counters may share the PMU, and no action may sample them.
        With the flag prepare nothing fires or counts yet, so that unwind tables can be loaded
        first. A second start, with the flag launch alone, then begins that run.
      attribute-set: pmusample
      do:
        request:
          attributes: [session, token, ring-size, start-flags, event, action]
    - name: stop
      doc: End the run. Stopping a session that is not running is no error.
      attribute-set: pmusample
      do:
        request:
          attributes: [session, token]
    - name: reset
      doc: Stop a session and clear it. A named one is deleted.
      attribute-set: pmusample
      do:
        request:
          attributes: [session, token]
    - name: books-get
      doc: A message for each trigger and CPU of the last run.
      attribute-set: pmusample
      dump:
        request:
          attributes: [session, token]
        reply:
          attributes: [books]
    - name: counter-get
      doc: A message for each counter and CPU of the last run.
      attribute-set: pmusample
      dump:
        request:
          attributes: [session, token]
        reply:
          attributes: [counter, event, unit, cpu, value, time-enabled, time-running,
                       matched, error, matched-enabled, matched-running]
    - name: read
      doc: Read an open device's stream without waiting. The reply has data, end, or neither.
      attribute-set: pmusample
      do:
        request:
          attributes: [token, size]
        reply:
          attributes: [data, end]
    - name: mark
      doc: Put a mark in the stream. With no session named, in every running one.
      attribute-set: pmusample
      do:
        request:
          attributes: [session, token, value]
    - name: thaw
      doc: Let a frozen flight recorder record again.
      attribute-set: pmusample
      do:
        request:
          attributes: [session, token]
    - name: state-ntf
      doc: Sent on start, stop, reset, freeze and thaw. Listening takes CAP_SYS_ADMIN.
      notify: session-get
      mcgrp: state

mcast-groups:
  list:
    - name: state
