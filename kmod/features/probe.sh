#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# probe.sh NAME OUTPUT COMPILER ARGUMENT...: compile one block of features.c, and
# write the definition of PMS_HAVE_NAME to OUTPUT.
set -eu
name=$1
output=$2
shift 2
trap 'rm -f "$output.s" "$output.gcno"' EXIT

status=0
said=$(LC_ALL=C "$@" -DPROBE_"$name" -w -fdiagnostics-color=never -S -o "$output.s" 2>&1) ||
	status=$?

# Only an error in the block itself means that the feature is absent. A missing or
# broken header, a bad option or a compiler that crashes says nothing about it.
if [ $status = 0 ] && [ -s "$output.s" ]; then
	have=1
elif [ $status = 1 ] && printf '%s\n' "$said" | grep -m1 'error: ' |
	grep -q 'features\.c:[0-9:]* error: '; then
	have=0
else
	printf '%s\n' "$said" >&2
	echo "pmusample: cannot probe the kernel's headers for $name:" \
		"the compiler does not work on them (exit status $status)" >&2
	exit 1
fi
echo "#define PMS_HAVE_$name $have" >"$output"
