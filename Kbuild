# SPDX-License-Identifier: GPL-2.0-only

obj-m := pmusample.o

pmusample-y := $(addprefix kmod/, \
	main.o action.o books.o budget.o build_id.o census.o chardev.o counting.o \
	ending.o event.o filter.o flight.o hotplug.o lifecycle.o maps.o memory.o merge.o \
	modules.o netlink.o netlink_fill.o netlink_parse.o preamble.o probe.o reader.o \
	ring.o run.o sample.o scan.o session.o signal.o stream.o thread_table.o \
	threads.o trigger.o worker.o)

pmusample-y += $(addprefix kmod/triggers/, \
	counter.o mark.o roster.o throttle.o tick.o timer.o wait.o wall.o)

pmusample-y += $(addprefix kmod/samplers/, \
	table.o branches.o counters.o kstack.o mem.o regs.o sched.o stackcopy.o \
	sysmem.o task.o thread.o ustack.o)

pmusample-y += kmod/arch/$(SRCARCH).o

include $(src)/kmod/features/features.mk

ccflags-y := -I$(src)/kmod -include $(obj)/kmod/features/features.h -include $(src)/kmod/compat.h

# Most of this runs in NMIs and inside tracepoints, where a function tracer
# would only recurse, and every sample would pay for its hooks.
ccflags-remove-y := $(CC_FLAGS_FTRACE)
