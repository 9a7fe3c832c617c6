// SPDX-License-Identifier: GPL-2.0-only
/*
 * Describes a thread's descriptor. A handler can take no lock, and a reference would delay the
 * file's closing, which the program could notice. So each field is read as if its memory might be
 * gone, and the result counts only if the descriptor still has the same file afterwards.
 */

#include <linux/fdtable.h>
#include <linux/fs.h>
#include <linux/ipv6.h>
#include <linux/kasan.h>
#include <linux/kdev_t.h>
#include <linux/uaccess.h>
#include <net/af_unix.h>
#include <net/inet_sock.h>
#include <net/sock.h>

#include "sample/objects.h"

/* Its width differs between kernels. */
#define inode_number_t typeof_member(struct inode, i_ino)

/* @from may be a member of NULL. */
static bool peek(void *to, const void *from, size_t size)
{
	/* The memory may be changing, or freed. */
	return (unsigned long)from >= PAGE_SIZE && !data_race(copy_from_kernel_nofault(to, from, size));
}

/* As peek(), for one number and with no call. Page faults must be disabled. */
static __always_inline bool peek_number(void *to, const void *from, size_t size)
{
	/* The last pages hold no object, and a load from x86's vsyscall page would oops. */
	if ((unsigned long)kasan_reset_tag(from) - PAGE_OFFSET >= -(PAGE_OFFSET + SZ_16M))
		return false;
	if (size == sizeof(u16))
		__get_kernel_nofault(to, from, u16, failed);
	else if (size == sizeof(u32))
		__get_kernel_nofault(to, from, u32, failed);
	else
		__get_kernel_nofault(to, from, u64, failed);
	return true;
failed:
	return false;
}

#define peek_value(to, from) peek_number(to, from, sizeof(*(to)))

static __always_inline void *peek_pointer(const void *field)
{
	unsigned long pointer;

	return peek_value(&pointer, field) ? (void *)pointer : NULL;
}

static struct file *file_of(struct task_struct *task, unsigned int fd)
{
	struct files_struct *files = READ_ONCE(task->files);
	struct fdtable *table = peek_pointer(&files->fdt);
	unsigned int count;
	void **entries;

	if (!peek_value(&count, &table->max_fds) || fd >= count)
		return NULL;
	entries = peek_pointer(&table->fd);
	return entries ? peek_pointer(&entries[array_index_nospec(fd, count)]) : NULL;
}

static unsigned int renames(void)
{
	unsigned int count = READ_ONCE(rename_lock.seqcount.seqcount.sequence);

	smp_rmb(); /* as in read_seqbegin(), which would wait for the writer */
	return count;
}

/* The path within its file system, or the bare name of a file that has none; 0 if that failed. */
static size_t put_path(char *to, struct dentry *dentry)
{
	char *end = to + PMUSAMPLE_MAX_OBJECT_NAME - 1, *at = end;
	unsigned int before = renames();

	for (;;) {
		struct dentry *parent = peek_pointer(&dentry->d_parent);
		struct qstr name;

		if (parent == dentry && at != end)
			break;
		if (!parent || !peek(&name, &dentry->d_name, sizeof(name)) || name.len >= at - to)
			return 0;
		at -= name.len;
		if (name.len && !peek(at, name.name, name.len))
			return 0;
		if (parent == dentry)
			break;
		*--at = '/';
		dentry = parent;
	}
	smp_rmb(); /* as in read_seqretry() */
	if (before & 1 || renames() != before)
		return 0;
	memmove(to, at, end - at);
	return end - at;
}

static u64 inode_of_socket(struct sock *sock)
{
	struct socket *socket = peek_pointer(&sock->sk_socket);
	inode_number_t number;

	return socket && peek_value(&number, &SOCK_INODE(socket)->i_ino) ? number : 0;
}

/* An abstract name is shown as ss shows it. */
static size_t put_unix_name(char *to, struct unix_address *address)
{
	int length;

	if (!address || !peek_value(&length, &address->len))
		return 0;
	length -= offsetof(struct sockaddr_un, sun_path);
	if (length <= 0 || length > UNIX_PATH_MAX || !peek(to, address->name[0].sun_path, length))
		return 0;
	to[0] = to[0] ?: '@';
	return strnlen(to, length);
}

/*
 * A client's socket has no name, so it gets its peer's. The peer is only there while the socket
 * keeps it.
 */
static size_t describe_unix(struct pmusample_syscall_section *section, struct unix_sock *sock)
{
	struct unix_address *own = peek_pointer(&sock->addr);
	struct sock *peer = peek_pointer(&sock->peer);
	size_t length;
	u64 inode;

	if (!peer)
		return put_unix_name(section->name, own);
	inode = inode_of_socket(peer);
	length = put_unix_name(section->name, own ?: peek_pointer(&((struct unix_sock *)peer)->addr));
	smp_rmb(); /* after all that has been read of the peer */
	if (peek_pointer(&sock->peer) != peer)
		return own ? length : 0;
	section->peer_inode = inode;
	if (!own && length)
		section->section.valid |= PMUSAMPLE_SYSCALL_NAME_IS_PEERS;
	return length;
}

static size_t describe_socket(struct pmusample_syscall_section *section, struct socket *socket)
{
	struct sock *sock = peek_pointer(&socket->sk);
	struct sock_common common;
	u16 type;

	if (!sock || !peek(&common, &sock->__sk_common, sizeof(common)) ||
	    !peek_value(&type, &sock->sk_type))
		return 0;
	section->family = common.skc_family;
	section->socket_type = type;
	if (common.skc_family == AF_UNIX)
		return describe_unix(section, (struct unix_sock *)sock);
	if (common.skc_family != AF_INET && common.skc_family != AF_INET6)
		return 0;
	section->port = common.skc_num;
	section->peer_port = ntohs(common.skc_dport);
	memcpy(section->address, &common.skc_rcv_saddr, sizeof(common.skc_rcv_saddr));
	memcpy(section->peer_address, &common.skc_daddr, sizeof(common.skc_daddr));
#if IS_ENABLED(CONFIG_IPV6)
	if (common.skc_family == AF_INET6) {
		memcpy(section->address, &common.skc_v6_rcv_saddr, sizeof(section->address));
		memcpy(section->peer_address, &common.skc_v6_daddr, sizeof(section->peer_address));
	}
#endif
	return 0;
}

static size_t describe(struct pmusample_syscall_section *section, struct task_struct *task, unsigned int fd)
{
	struct file *file = file_of(task, fd);
	struct inode *inode = file ? peek_pointer(&file->f_inode) : NULL;
	struct super_block *super = inode ? peek_pointer(&inode->i_sb) : NULL;
	inode_number_t number;
	size_t length;
	dev_t device;
	umode_t mode;

	if (!super || !peek_value(&mode, &inode->i_mode) || !peek_value(&number, &inode->i_ino) ||
	    !peek_value(&device, &super->s_dev))
		return 0;
	/* A descriptor that is only a socket's path has no socket. */
	length = S_ISSOCK(mode) ? describe_socket(section, peek_pointer(&file->private_data)) :
				  put_path(section->name, peek_pointer(&file->f_path.dentry));
	smp_rmb(); /* after all that has been read of it */
	if (file_of(task, fd) != file || peek_pointer(&file->f_inode) != inode) {
		memset_startat(section, 0, device);
		section->section.valid &= ~PMUSAMPLE_SYSCALL_NAME_IS_PEERS;
		return 0;
	}
	section->section.info = S_ISSOCK(mode) ? PMUSAMPLE_OBJECT_SOCKET :
				S_ISFIFO(mode) ? PMUSAMPLE_OBJECT_PIPE : PMUSAMPLE_OBJECT_FILE;
	section->device = new_encode_dev(device);
	section->inode = number;
	return length;
}

size_t pms_describe_descriptor(struct pmusample_syscall_section *section, struct task_struct *task,
			       unsigned int fd)
{
	size_t length;

	pagefault_disable();
	length = describe(section, task, fd);
	pagefault_enable();
	return length;
}
