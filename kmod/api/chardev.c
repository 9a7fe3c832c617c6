// SPDX-License-Identifier: GPL-2.0-only
/* The device. There is no mmap: it would save little, and give userspace an index to corrupt. */

#include <linux/capability.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/uaccess.h>

#include "api/chardev.h"
#include "api/offers_file.h"
#include "api/reader.h"
#include "base/queues.h"

static int device_open(struct inode *inode, struct file *file)
{
	struct pms_reader *reader;

	if (!perfmon_capable())
		return -EPERM;
	if (pms_sessions_forbidden())
		return -EACCES;
	reader = pms_reader_open();
	if (IS_ERR(reader))
		return PTR_ERR(reader);
	file->private_data = reader;
	return stream_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	pms_reader_close(file->private_data);
	return 0;
}

/* Where a stream's bytes go: into @file at @offset, or without a file to @buffer. */
struct destination {
	char __user *buffer;
	struct file *file;
	loff_t offset;
	int file_error;
};

/* Returns how many bytes were taken, or a negative errno. Neither that nor @count is 0. */
static ssize_t put_bytes(struct destination *to, const void *bytes, size_t count)
{
	if (to->file) {
		ssize_t written = kernel_write(to->file, bytes, count, &to->offset) ?: -EIO;

		to->file_error = min_t(ssize_t, written, 0);
		return written;
	}
	if (copy_to_user(to->buffer, bytes, count))
		return -EFAULT;
	to->buffer += count;
	return count;
}

/* Copy what there is. If that is anything, the end of file or an error is left for the next call. */
static ssize_t copy_available(struct pms_reader *reader, struct destination *to, size_t room,
			      bool eager)
{
	size_t copied = 0;
	const void *bytes;
	ssize_t count;

	if (mutex_lock_interruptible(&reader->lock))
		return -ERESTARTSYS;
	do {
		count = pms_reader_peek(reader, room - copied, eager && !copied, &bytes);
		if (count > 0)
			count = put_bytes(to, bytes, count);
		if (count < 0 || (!count && copied))
			break;
		pms_stream_advance(reader->stream, count);
		copied += count;
		cond_resched();
	} while (count && copied < room);
	mutex_unlock(&reader->lock);
	return copied ?: count;
}

static ssize_t device_read(struct file *file, char __user *buffer, size_t room, loff_t *position)
{
	struct destination to = { .buffer = buffer };
	DEFINE_WAIT_FUNC(wait, woken_wake_function);
	ssize_t count;

	if (!room)
		return 0;
	if (file->f_flags & O_NONBLOCK)
		return copy_available(file->private_data, &to, room, true);

	add_wait_queue(&pms_readers_wait, &wait);
	while ((count = copy_available(file->private_data, &to, room, false)) == -EAGAIN) {
		if (signal_pending(current)) {
			count = -ERESTARTSYS;
			break;
		}
		wait_woken(&wait, TASK_INTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
	}
	remove_wait_queue(&pms_readers_wait, &wait);
	return count;
}

static __poll_t device_poll(struct file *file, poll_table *wait)
{
	struct pms_reader *reader = file->private_data;
	bool ready = true;

	poll_wait(file, &pms_readers_wait, wait);
	if (mutex_trylock(&reader->lock)) {
		ready = pms_reader_ready(reader);
		mutex_unlock(&reader->lock);
	}
	return ready ? EPOLLIN | EPOLLRDNORM : 0;
}

static long ioctl_mark(struct pms_reader *reader, const void __user *argument)
{
	struct pms_session *session;
	struct pmusample_mark mark;
	int err;

	if (copy_from_user(&mark, argument, sizeof(mark)))
		return -EFAULT;
	if (mark.flags & ~PMUSAMPLE_MARK_ALL || mark.padding)
		return -EINVAL;
	if (mark.flags & PMUSAMPLE_MARK_ALL)
		return pms_session_mark(NULL, mark.value);

	session = pms_reader_get_session(reader);
	err = pms_session_mark(session, mark.value);
	pms_session_put(session);
	return err;
}

/* The stream's bytes are unaligned kernel memory, and kernel_write() needs ->write_iter alone. */
static bool can_save_to(const struct file *file)
{
	return S_ISREG(file_inode(file)->i_mode) && file->f_mode & FMODE_PWRITE &&
	       !(file->f_flags & O_DIRECT) && file->f_op->write_iter && !file->f_op->write;
}

/* NFS reports a failed write only once, so an error after some bytes is kept for the next call. */
static long save_available(struct pms_reader *reader, struct destination *to, size_t room)
{
	long result = xchg(&reader->save_error, 0) ?: copy_available(reader, to, room, true);

	if (result > 0 && to->file_error)
		WRITE_ONCE(reader->save_error, to->file_error);
	return result;
}

static long ioctl_save(struct pms_reader *reader, const void __user *argument)
{
	struct destination to = {};
	struct pmusample_save save;
	long result;

	if (copy_from_user(&save, argument, sizeof(save)))
		return -EFAULT;
	to.offset = save.offset;
	to.file = fget(save.fd);
	if (!to.file)
		return -EBADF;

	if (!(to.file->f_mode & FMODE_WRITE))
		result = -EBADF;
	else if (!save.size || to.offset < 0 || !can_save_to(to.file))
		result = -EINVAL;
	else
		result = save_available(reader, &to, min_t(u32, save.size, MAX_RW_COUNT));
	fput(to.file);
	return result;
}

static long ioctl_offers(struct pms_reader *reader)
{
	struct pms_session *session = pms_reader_get_session(reader);
	int result = pms_offers_file_create(session);

	pms_session_put(session);
	return result;
}

static long ioctl_locked(struct pms_reader *reader, unsigned int command,
			 const void __user *argument)
{
	struct pmusample_attach attach;

	switch (command) {
	case PMUSAMPLE_IOC_ATTACH:
		if (copy_from_user(&attach, argument, sizeof(attach)))
			return -EFAULT;
		if (strnlen(attach.name, sizeof(attach.name)) == sizeof(attach.name))
			return -EINVAL;
		return pms_reader_point(reader, attach.name);
	case PMUSAMPLE_IOC_PRIVATE:
		return pms_reader_point(reader, NULL);
	case PMUSAMPLE_IOC_ROTATE:
		return reader->stream ? pms_stream_rotate(reader->stream) : -EINVAL;
	default:
		return -ENOTTY;
	}
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long value)
{
	struct pms_reader *reader = file->private_data;
	void __user *argument = (void __user *)value;
	long err;

	if (command == PMUSAMPLE_IOC_TOKEN)
		return put_user(reader->token, (u64 __user *)argument);
	if (command == PMUSAMPLE_IOC_MARK)
		return ioctl_mark(reader, argument);
	if (command == PMUSAMPLE_IOC_SAVE)
		return ioctl_save(reader, argument);
	if (command == PMUSAMPLE_IOC_OFFERS)
		return ioctl_offers(reader);

	if (mutex_lock_interruptible(&reader->lock))
		return -ERESTARTSYS;
	err = ioctl_locked(reader, command, argument);
	mutex_unlock(&reader->lock);
	return err;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.read = device_read,
	.poll = device_poll,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &operations,
	.mode = 0660,
};

int pms_chardev_init(void)
{
	return misc_register(&device);
}

void pms_chardev_exit(void)
{
	misc_deregister(&device);
}
