// SPDX-License-Identifier: GPL-2.0-only
/* All of /proc is read once, into lists of pids by the same keys that the notes have. */
#include <dirent.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "symbols/notes.h"
#include "symbols/peers.h"

#define FIRST_PID_NAMESPACE	0xeffffffcU
#define KEY_SIZE		64

struct holder {
	struct holder *next;
	unsigned int pid;
};

bool in_first_pid_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) || status.st_ino == FIRST_PID_NAMESPACE;
}

static struct holder **holders_of(struct symbols *symbols, const char *key)
{
	return table_obtain(&symbols->holders, &symbols->pool, key, strlen(key), sizeof(void *));
}

static void add_holder(struct symbols *symbols, const char *key, unsigned int pid)
{
	struct holder **first = holders_of(symbols, key);

	if (!*first || (*first)->pid != pid)
		*first = pool_copy(&symbols->pool, &(struct holder){ *first, pid }, sizeof(**first));
}

/* A link's own mode tells how its file is open. Nothing here follows one, so no file system is asked. */
static void read_descriptors(struct symbols *symbols, unsigned int pid)
{
	char key[KEY_SIZE];
	const struct dirent *entry;
	struct stat status;
	DIR *folder;

	snprintf(key, sizeof(key), "/proc/%u/fd", pid);
	folder = opendir(key);
	while (folder && (entry = readdir(folder))) {
		ssize_t length = readlinkat(dirfd(folder), entry->d_name, key, sizeof(key) - 2);

		key[length < 0 ? 0 : length] = '\0';
		if (!strncmp(key, "pipe:[", strlen("pipe:[")) &&
		    !fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW))
			memcpy(key + length, status.st_mode & S_IWUSR ? "w" : "r", 2);
		else if (strncmp(key, "socket:[", strlen("socket:[")) != 0)
			continue;
		add_holder(symbols, key, pid);
	}
	if (folder)
		closedir(folder);
}

/* Until a connection is accepted, it belongs to those who listen at its address, or else at all. */
static struct holder *listeners_at(struct symbols *symbols, const char *address, unsigned int port)
{
	char key[KEY_SIZE];

	snprintf(key, sizeof(key), "listen %.8s:%u", address, port);
	if (!*holders_of(symbols, key))
		snprintf(key, sizeof(key), "listen 00000000:%u", port);
	return *holders_of(symbols, key);
}

/*
 * The kernel lists listeners first. An address is known by its last 32 bits, since an IPv4 client
 * may have an IPv6 server.
 */
static void read_connections(struct symbols *symbols, const char *path)
{
	char line[256], local[33], remote[33], key[KEY_SIZE];
	FILE *file = fopen(path, "re");
	unsigned int port, peer_port, state;
	unsigned long long inode;

	while (file && fgets(line, sizeof(line), file)) {
		struct holder *holders;
		const char *address;

		/* NOLINTNEXTLINE(cert-err34-c) */
		if (sscanf(line, "%*s %32[0-9A-F]:%x %32[0-9A-F]:%x %x %*s %*s %*s %*s %*s %llu",
			   local, &port, remote, &peer_port, &state, &inode) != 6 ||
		    strlen(local) < 8 || strlen(remote) < 8)
			continue;
		snprintf(key, sizeof(key), "socket:[%llu]", inode);
		address = local + strlen(local) - 8;
		holders = !inode && state == TCP_ESTABLISHED ? listeners_at(symbols, address, port) :
							       *holders_of(symbols, key);
		if (state == TCP_LISTEN) {
			snprintf(key, sizeof(key), "listen %.8s:%u", address, port);
			for (; holders; holders = holders->next)
				add_holder(symbols, key, holders->pid);
			continue;
		}
		snprintf(key, sizeof(key), "tcp %.8s:%u %.8s:%u", address, port,
			 remote + strlen(remote) - 8, peer_port);
		*holders_of(symbols, key) = holders;
	}
	if (file)
		fclose(file);
}

/* A line of a process that only waits has one more word, and so does not match. */
static void read_locks(struct symbols *symbols)
{
	FILE *file = fopen("/proc/locks", "re");
	unsigned int major_number, minor_number;
	char line[256], key[KEY_SIZE];
	unsigned long long inode;
	int pid;

	while (file && fgets(line, sizeof(line), file)) {
		/* NOLINTNEXTLINE(cert-err34-c) */
		if (sscanf(line, "%*s %*s %*s %*s %d %x:%x:%llu", &pid, &major_number,
			   &minor_number, &inode) != 4 ||
		    pid <= 0)
			continue;
		snprintf(key, sizeof(key), "lock %llu %llu",
			 (__u64)makedev(major_number, minor_number), inode);
		add_holder(symbols, key, pid);
	}
	if (file)
		fclose(file);
}

static void read_all(struct symbols *symbols)
{
	DIR *folder = in_first_pid_namespace() ? opendir("/proc") : NULL;
	const struct dirent *entry;

	symbols->holders_read = true;
	if (!folder)
		return;
	while ((entry = readdir(folder))) {
		unsigned int pid = strtoul(entry->d_name, NULL, 10);

		if (pid)
			read_descriptors(symbols, pid);
	}
	closedir(folder);
	read_connections(symbols, "/proc/self/net/tcp");
	read_connections(symbols, "/proc/self/net/tcp6");
	read_locks(symbols);
}

/* Any later, the answer would be about another time than the trace's. */
static void find_holders(struct symbols *symbols, const void *key, FILE *out)
{
	if (!symbols->trailer.out || !symbols->setup.same_boot)
		return;
	if (!symbols->holders_read)
		read_all(symbols);
	for (const struct holder *holder = *holders_of(symbols, key); holder; holder = holder->next)
		fprintf(out, "%u ", holder->pid);
}

static uint32_t last_word(const struct pmusample_syscall_section *call, const __u8 *address)
{
	uint32_t word;

	memcpy(&word, address + (call->family == AF_INET6 ? 12 : 0), sizeof(word));
	return word;
}

const char *peers_of(struct symbols *symbols, const struct pmusample_syscall_section *call,
		     enum peer_role role)
{
	char key[KEY_SIZE];

	if (role == PEER_LOCKER)
		snprintf(key, sizeof(key), "lock %llu %llu", call->device, call->inode);
	else if (call->section.info == PMUSAMPLE_OBJECT_PIPE)
		snprintf(key, sizeof(key), "pipe:[%llu]%c", call->inode, role == PEER_WRITER ? 'w' : 'r');
	else if (call->peer_inode)
		snprintf(key, sizeof(key), "socket:[%llu]", call->peer_inode);
	else if (call->peer_port && call->socket_type == SOCK_STREAM)
		snprintf(key, sizeof(key), "tcp %08X:%u %08X:%u", last_word(call, call->peer_address),
			 call->peer_port, last_word(call, call->address), call->port);
	else
		return NULL;
	return note_get(symbols, find_holders, key, "holders %s", key);
}
