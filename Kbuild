# SPDX-License-Identifier: GPL-2.0-only

obj-m := pmusample.o

pmusample-y := kmod/main.o kmod/arch/$(SRCARCH).o

# From the top layer down. Documentation/architecture.md draws them.
pmusample-y += $(addprefix kmod/api/, \
	chardev.o netlink.o netlink_fill.o netlink_parse.o offers_file.o reader.o session.o)
pmusample-y += $(addprefix kmod/stream/, codes.o dump.o ending.o finish.o preamble.o stream.o)
pmusample-y += $(addprefix kmod/run/, arming.o header.o run.o worker.o)
pmusample-y += $(addprefix kmod/triggers/, \
	counter.o kinds.o mark.o packets.o roster.o throttle.o tick.o timer.o visit.o wait.o wall.o)
pmusample-y += $(addprefix kmod/sample/, books.o budget.o descriptor.o futex.o sample.o signal.o sites.o)
pmusample-y += $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(src)/kmod/sample/samplers/*.c)))
pmusample-y += $(addprefix kmod/count/, counting.o)
pmusample-y += $(addprefix kmod/names/, \
	census.o code.o elf.o ksyms.o lifecycle.o map_record.o map_walk.o maps.o modules.o names.o \
	offers.o scan.o space.o threads.o)
pmusample-y += $(addprefix kmod/unwind/, \
	codes.o copies.o index.o interpreters.o language.o live.o pages.o step.o tables.o unwinder.o \
	python/code.o python/frames.o)
pmusample-y += $(addprefix kmod/config/, action.o config.o event.o filter.o trigger.o)
pmusample-y += $(addprefix kmod/ring/, arena.o lane.o merge.o rings.o)
pmusample-y += $(addprefix kmod/base/, memory.o probe.o queues.o refuse.o thread_table.o)

include $(src)/kmod/features/features.mk

ccflags-y := -I$(src)/kmod -include $(obj)/kmod/features/features.h -include $(src)/kmod/compat.h

# Most of this runs in NMIs and inside tracepoints, where a function tracer
# would only recurse, and every sample would pay for its hooks.
ccflags-remove-y := $(CC_FLAGS_FTRACE)
