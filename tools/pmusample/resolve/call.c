// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <sys/syscall.h>

#include "format/triggers.h"
#include "resolve/call.h"
#include "symbols/notes.h"
#include "symbols/peers.h"

#if defined(__x86_64__)
#define OWN_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define OWN_MACHINE EM_AARCH64
#elif defined(__powerpc64__)
#define OWN_MACHINE EM_PPC64
#else
#define OWN_MACHINE EM_NONE
#endif

#define OBJECT_SIZE	(PATH_MAX + PMUSAMPLE_MAX_OBJECT_NAME)
/* Where Linux begins the ports that it gives to clients. */
#define FIRST_CLIENT_PORT 32768

static void find_name(struct symbols *symbols, const void *about, FILE *out)
{
	/* The Makefile lists those that the compiler's headers have. */
#define CALL(name) { __NR_##name, #name },
	static const struct {
		uint32_t number;
		const char *name;
	} calls[] = { SYSTEM_CALLS(CALL) };
	const struct pmusample_syscall_section *call = about;

	for (size_t i = 0; symbols->setup.header->machine == OWN_MACHINE && i < ARRAY_SIZE(calls); i++) {
		if (calls[i].number == call->number) {
			fputs(calls[i].name, out);
			return;
		}
	}
}

/* For each mount of the device, a line with its root and its mount point, as mountinfo escapes them. */
static bool list_mounts(const char *process, uint64_t device, FILE *out)
{
	char path[64], wanted[32], *line = NULL, *number, *root, *point;
	bool found = false;
	FILE *file;
	size_t size;

	snprintf(path, sizeof(path), "/proc/%s/mountinfo", process);
	snprintf(wanted, sizeof(wanted), "%u:%u", major(device), minor(device));
	file = fopen(path, "re");
	while (file && getline(&line, &size, file) > 0) {
		char *rest = line;

		strsep(&rest, " ");
		strsep(&rest, " ");
		number = strsep(&rest, " ");
		root = strsep(&rest, " ");
		point = strsep(&rest, " ");
		if (point && !strcmp(number, wanted))
			found = fprintf(out, "%s %s\n", root, point) > 0;
	}
	free(line);
	if (file)
		fclose(file);
	return found;
}

/* Only a container may have the device mounted. */
static void find_mounts(struct symbols *symbols, const void *about, FILE *out)
{
	const struct trace_sample *sample = about;
	uint64_t device = sample->sections.syscall->device;
	char pid[16];

	snprintf(pid, sizeof(pid), "%u", sample->record.pid);
	if (symbols->setup.same_boot && !list_mounts("self", device, out) && in_first_pid_namespace())
		list_mounts(pid, device, out);
}

/* In place. The root of all becomes empty, so that a path can follow it. */
static char *unescape(char *text)
{
	char *to = text;

	for (const char *at = strcmp(text, "/") ? text : ""; *at; at++) {
		bool escaped = *at == '\\' && strspn(at + 1, "01234567") >= 3;

		*to++ = (char)(escaped ? (at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0') : *at);
		at += escaped ? 3 : 0;
	}
	*to = '\0';
	return text;
}

static void put_path(char *to, struct symbols *symbols, const struct trace_sample *sample, const char *name)
{
	uint64_t device = sample->sections.syscall->device;
	const char *note = note_get(symbols, find_mounts, sample, "mounts %llu", (__u64)device);
	char *rest = strdupa(note ?: ""), *point;

	while ((point = strsep(&rest, "\n"))) {
		const char *root = unescape(strsep(&point, " "));
		size_t length = strlen(root);

		if (point && !strncmp(name, root, length) && (!name[length] || name[length] == '/')) {
			snprintf(to, OBJECT_SIZE, "%s%s", unescape(point), name + length);
			return;
		}
	}
	snprintf(to, OBJECT_SIZE, "%s on device %u:%u", name, major(device), minor(device));
}

static int put_address(char *to, const struct pmusample_syscall_section *call, const __u8 *address,
		       uint16_t port)
{
	char text[INET6_ADDRSTRLEN];

	inet_ntop(call->family, address, text, sizeof(text));
	return sprintf(to, call->family == AF_INET ? "%s:%u" : "[%s]:%u", text, port);
}

static void put_socket(char *to, const struct pmusample_syscall_section *call, const char *name)
{
	to += sprintf(to, "socket:[%llu]", call->inode);
	if (call->family == AF_UNIX) {
		sprintf(to, " unix%s%s%.200s", *name ? " " : "",
			call->section.valid & PMUSAMPLE_SYSCALL_NAME_IS_PEERS ? "->" : "", name);
	} else if (call->family == AF_INET || call->family == AF_INET6) {
		to = stpcpy(to, call->socket_type == SOCK_STREAM ? " tcp " :
				call->socket_type == SOCK_DGRAM	 ? " udp " :
								   " ip ");
		to += put_address(to, call, call->address, call->port);
		if (call->peer_port)
			put_address(stpcpy(to, "->"), call, call->peer_address, call->peer_port);
	}
}

static const char *name_object(struct symbols *symbols, const struct trace_sample *sample)
{
	const struct pmusample_syscall_section *call = sample->sections.syscall;
	const char *name = call->section.length > sizeof(*call) ? call->name : "";
	unsigned int kind = call->section.info;
	char text[OBJECT_SIZE];

	if (kind == PMUSAMPLE_OBJECT_SOCKET)
		put_socket(text, call, name);
	else if (kind == PMUSAMPLE_OBJECT_FUTEX || kind == PMUSAMPLE_OBJECT_MUTEX)
		sprintf(text,
			call->section.valid & PMUSAMPLE_SYSCALL_HAS_ARGS ? "futex:[0x%llx]" : "futex",
			call->args[0]);
	else if (kind != PMUSAMPLE_OBJECT_FILE && kind != PMUSAMPLE_OBJECT_PIPE)
		return NULL;
	else if (*name == '/')
		put_path(text, symbols, sample, name);
	else if (*name)
		return symbols_string(symbols, name, OBJECT_SIZE);
	else
		sprintf(text, "%s:[%llu]", kind == PMUSAMPLE_OBJECT_PIPE ? "pipe" : "inode", call->inode);
	return symbols_string(symbols, text, sizeof(text));
}

static bool begins(const char *name, const char *start)
{
	return name && !strncmp(name, start, strlen(start));
}

void call_describe(struct symbols *symbols, struct trace_sample *sample)
{
	const struct pmusample_syscall_section *section = sample->sections.syscall;
	struct trace_call *call = &sample->call;

	*call = (struct trace_call){};
	if (!section || !(section->section.valid & PMUSAMPLE_SYSCALL_HAS_NUMBER) ||
	    section->section.valid & PMUSAMPLE_SYSCALL_IS_32BIT)
		return;
	call->name = note_get(symbols, find_name, section, "syscall %u", section->number);
	call->object = name_object(symbols, sample);
	call->writes = begins(call->name, "write") || begins(call->name, "send") ||
		       begins(call->name, "pwrite");
	call->locks = begins(call->name, "flock") || begins(call->name, "fcntl");
	call->is_client = section->section.valid & PMUSAMPLE_SYSCALL_NAME_IS_PEERS ||
			  (section->peer_port && section->port >= FIRST_CLIENT_PORT &&
			   section->peer_port < FIRST_CLIENT_PORT);
	if (section->inode && trigger_kind(sample->trigger->kind)->passes &&
	    sample->record.state > PMUSAMPLE_THREAD_RUNNABLE)
		call->holders = peers_of(symbols, section,
					 call->locks  ? PEER_LOCKER :
					 call->writes ? PEER_READER :
							PEER_WRITER);
}
