# SPDX-License-Identifier: GPL-2.0-only
#
# Tests of the tool that need no module, under ASan and UBSan.
#
#	make [O=DIR] run [TESTS="test_model test_symbols.py"]
#	make [O=DIR] fuzz [FUZZERS=stream] [FUZZ_SECONDS=600]
#
#	test_*.c	linked against all of the tool but its main()
#	test_*.py	run with the sanitized tool and the helpers on PATH
#	helper_*.c	programs for those
#	fuzz_*.c	libFuzzer targets; "run" replays finds/NAME/* through each

O ?= $(abspath ../../build/host/unit)
TOOL := ../../tools/pmusample
SANITIZE := -g -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -DPOOL_CHUNK_SIZE=0
FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600
FUZZERS ?= $(patsubst fuzz_%.c,%,$(wildcard fuzz_*.c))

ask_tool = $(shell $(MAKE) -s --no-print-directory -C $(TOOL) print-$(1))
TOOL_SOURCES := $(filter-out main.c,$(call ask_tool,sources))
FLAGS := $(call ask_tool,cflags) -I$(TOOL) -idirafter $(abspath ../../kmod) $(SANITIZE) -MMD -MP
LIBS := $(call ask_tool,libs)

PROGRAMS := $(basename $(wildcard test_*.c)) $(FUZZERS:%=replay_%)
HELPERS := $(basename $(wildcard helper_*.c))
TESTS ?= $(PROGRAMS) $(wildcard test_*.py)

.PHONY: all run fuzz $(FUZZERS:%=fuzz-%) FORCE

all: $(addprefix $(O)/,$(PROGRAMS) $(HELPERS))

run: export PATH := $(O):$(O)/tool:$(PATH)
run: export PYTHONPATH := $(abspath ../cli)
run: export PYTHONDONTWRITEBYTECODE := 1
run: export ASAN_OPTIONS := exitcode=99
run: export UBSAN_OPTIONS := exitcode=99:print_stacktrace=1
run: all
	@failed=0; for test in $(TESTS); do \
		echo "# $$test"; \
		case $$test in \
		*.py) python3 $$test ;; \
		replay_*) $$test $$(find finds/$${test#replay_} -type f | sort) ;; \
		*) $$test ;; \
		esac || failed=1; \
	done; exit $$failed

# build_tool DIRECTORY, COMPILER, FURTHER FLAGS: leaves the archive alone if nothing changed.
define build_tool
	+@$(MAKE) -s -C $(TOOL) O=$(1) CC=$(2) CFLAGS="$(SANITIZE) $(3)"
	@test $@ -nt $(1)/pmusample || { rm -f $@; $(AR) rcT $@ $(TOOL_SOURCES:%.c=$(1)/%.o); }
endef

$(O)/tool.a: FORCE
	$(call build_tool,$(O)/tool,$(CC))

$(O)/fuzz/tool.a: FORCE
	$(call build_tool,$(O)/fuzz/tool,$(FUZZ_CC),-fsanitize=fuzzer-no-link -w)

$(O)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -MT $@ -c -o $@ $<

$(O)/replay_%: $(O)/replay.o $(O)/fuzz_%.o $(O)/tool.a
	$(CC) $(SANITIZE) -o $@ $^ $(LIBS)

$(O)/%: $(O)/%.o $(O)/tool.a
	$(CC) $(SANITIZE) -o $@ $^ $(LIBS)

$(O)/fuzz/fuzz_%: fuzz_%.c $(O)/fuzz/tool.a
	$(FUZZ_CC) $(FLAGS) -w -fsanitize=fuzzer -o $@ $< $(O)/fuzz/tool.a $(LIBS)

fuzz: $(FUZZERS:%=fuzz-%)

# A find is left in finds/NAME/, where it is a test from then on.
$(FUZZERS:%=fuzz-%): fuzz-%: $(O)/fuzz/fuzz_%
	@mkdir -p $(O)/fuzz/corpus/$*
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -max_len=16384 -print_final_stats=1 \
		-artifact_prefix=finds/$*/ $(O)/fuzz/corpus/$* finds/$*

-include $(wildcard $(O)/*.d)

.SECONDARY:
