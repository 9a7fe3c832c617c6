# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Completion for pmusample(8). Verbs, options and samplers come from the tool itself.

_pmusample_offer() {
	mapfile -t COMPREPLY < <(compgen -P "${2-}" -W "$1" -- "${cur#"${2-}"}")
}

# Complete the last item of a list. Bash starts a new word at a colon.
_pmusample_offer_list() {
	_pmusample_offer "$1" "${cur%"${cur##*,}"}"
	[[ $cur != *:* ]] || COMPREPLY=("${COMPREPLY[@]#"${cur%:*}":}")
}

_pmusample_events() {
	local classes=(hardware cache pmu software trigger) names

	[[ ${cur##*,} != *:* ]] || classes=(tracepoint)
	names=$("$tool" list "${classes[@]}" 2>/dev/null | cut -d' ' -f1)
	# Without the privilege to ask, the names that every machine has.
	_pmusample_offer_list "${names:-cycles instructions cpu-clock timer wall wait mark}"
}

_pmusample_argument() {
	case $1 in
	EVENTS)
		_pmusample_events ;;
	SAMPLERS)
		_pmusample_offer_list "none $("$tool" list sampler 2>/dev/null | cut -d' ' -f1)" ;;
	KINDS)
		_pmusample_offer_list "any any_call any_ret ind_call ind_jmp call cond stack u k hv
			in_tx no_tx abort_tx no_flags no_cycles" ;;
	MODE)
		_pmusample_offer "auto fp dwarf" ;;
	FORMAT)
		_pmusample_offer "perf folded pprof svg firefox" ;;
	KEYS)
		_pmusample_offer_list "function place file line address process thread comm cpu trigger
			state mode cgroup policy tag syscall object waker" ;;
	LABELS)
		_pmusample_offer_list "comm process cgroup pid ns_pid tid cpu mode policy tag" ;;
	KEY)
		_pmusample_offer "function thread process" ;;
	STATES)
		_pmusample_offer_list "running runnable blocked sleeping uninterruptible stopped" ;;
	SHARE)
		_pmusample_offer "self total" ;;
	WEIGHT)
		_pmusample_offer "samples period" ;;
	PIDS | TIDS)
		_pmusample_offer_list "$(cd /proc && echo [0-9]*)" ;;
	CGROUP)
		mapfile -t COMPREPLY < <(cd /sys/fs/cgroup && compgen -d -S / -- "${cur#/}")
		compopt -o nospace 2>/dev/null ;;
	FILE | DIR)
		compopt -o default 2>/dev/null ;;
	esac
}

# What an option takes, as its line of the help shows it.
_pmusample_takes() {
	local line="(  $1, --[a-z-]+| $1) ([A-Z]+)"

	[[ $1 =~ ^-[-a-zA-Z]+$ && $help =~ $line ]] && echo "${BASH_REMATCH[2]}"
}

_pmusample() {
	local tool=$1 line=${COMP_LINE:0:COMP_POINT} cur help takes word words

	COMPREPLY=()
	cur=${line##*[[:space:]=]}
	read -ra words <<<"${line%"$cur"}"
	if [[ ${#words[@]} -eq 1 || ${words[1]} == help ]]; then
		_pmusample_offer "$("$tool" --help | sed -n 's/^  \([a-z]*\) .*/\1/p')"
		return
	fi
	help=$("$tool" "${words[1]}" --help 2>/dev/null) || return
	for word in "${words[@]:2}"; do
		if [[ -n $takes ]]; then
			takes=
		elif [[ $word == -?* && $word != -- ]]; then
			takes=$(_pmusample_takes "${word%=}")
		elif [[ $help == *COMMAND...* && $word != -- ]]; then
			compopt -o default 2>/dev/null
			return
		fi
	done
	if [[ -n $takes ]]; then
		_pmusample_argument "$takes"
	elif [[ $cur == -* ]]; then
		_pmusample_offer "$(sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p' <<<"$help")"
	elif [[ $help == *COMMAND...* ]]; then
		mapfile -t COMPREPLY < <(compgen -c -- "$cur")
	elif [[ $help == *"[FILE]"* || $help == *"OLD NEW"* ]]; then
		_pmusample_argument FILE
	elif [[ ${words[1]} == trigger ]]; then
		_pmusample_events
	elif [[ ${words[1]} == list ]]; then
		_pmusample_offer "hardware cache pmu software trigger tracepoint sampler"
	fi
}

complete -F _pmusample pmusample
