# SPDX-License-Identifier: GPL-2.0-only
#
# Kbuild's rules for features.h, which tells compat.h what the kernel has:
#
#	PMS_HAVE_NAME		the block PROBE_NAME of features.c compiles
#	PMS_EXPORTED_symbol	any module may use the symbol, by Module.symvers

pms-symbols := perf_allow_kernel security_perf_event_open stack_trace_save_tsk \
	sysctl_perf_event_paranoid

pms-features := $(src)/kmod/features
pms-probes := $(shell sed -n 's/^.ifdef PROBE_//p' $(pms-features)/features.c)
pms-answers := $(pms-probes:%=kmod/features/%.have)
pms-symvers := $(objtree)/Module.symvers

targets += $(pms-answers) kmod/features/features.h

# Kbuild repeats a command that has changed. This one names the kernel's tree, since
# the headers of another tree can have the same relative paths and older times.
quiet_cmd_pms_probe = PROBE   $*
      cmd_pms_probe = : $(realpath $(objtree)); \
	$(CONFIG_SHELL) $(pms-features)/probe.sh $* $@ $(CC) $(c_flags) $<

# A probe is compiled as the module's files are, but without compat.h.
$(obj)/kmod/features/%.have: ccflags-y :=
$(obj)/kmod/features/%.have: part-of-module := y
$(obj)/kmod/features/%.have: $(pms-features)/features.c $(pms-features)/probe.sh FORCE
	$(call if_changed_dep,pms_probe)

# A fifth column is a namespace, which keeps the symbol for certain modules.
quiet_cmd_pms_features = GEN     $@
      cmd_pms_features = { \
	cat $(filter %.have,$^); \
	for symbol in $(pms-symbols); do \
		awk -v symbol=$$symbol '$$2 == symbol && NF == 4 { found = 1 } \
			END { print "\043define PMS_EXPORTED_" symbol, found + 0 }' $(pms-symvers); \
	done; } >$@

$(obj)/kmod/features/features.h: $(addprefix $(obj)/,$(pms-answers)) $(pms-symvers) FORCE
	$(call if_changed,pms_features)

$(pms-symvers):
	@echo "pmusample: the kernel's tree has no Module.symvers" \
		"(install its headers package, or build its modules)" >&2; exit 1

$(addprefix $(obj)/,$(pmusample-y)): $(obj)/kmod/features/features.h
