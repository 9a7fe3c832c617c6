// SPDX-License-Identifier: GPL-2.0-only
/*
 * The descriptor that gives a run's offers. It is apart from the device, so that a
 * process that is stuck on a hung file system holds up neither a stream nor its session.
 */

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "api/offers_file.h"
#include "base/queues.h"
#include "unwind/interpreters.h"

static struct pms_offers *offers_of(const struct file *file)
{
	const struct pms_run *run = file->private_data;

	return pms_names_offers(&run->names);
}

static int give_offer(struct file *file, void __user *buffer, bool jits_only)
{
	struct pmusample_offer *offer = kmalloc(sizeof(*offer), GFP_KERNEL);
	int err = 0;

	if (!offer)
		return -ENOMEM;
	if (!(jits_only ? pms_offers_next_jit : pms_offers_next)(offers_of(file), offer))
		err = -EAGAIN;
	else if (copy_to_user(buffer, offer, sizeof(*offer)))
		err = -EFAULT;
	kfree(offer);
	return err;
}

static ssize_t offers_read(struct file *file, char __user *buffer, size_t room, loff_t *position)
{
	const ssize_t size = sizeof(struct pmusample_offer);

	return room < size ? -EINVAL : give_offer(file, buffer, false) ?: size;
}

static __poll_t offers_poll(struct file *file, poll_table *table)
{
	return pms_offers_poll(offers_of(file), file, table);
}

static int load_table(struct file *file, const void __user *argument)
{
	struct pms_run *run = file->private_data;
	struct pms_interpreter interpreter = {};
	struct pmusample_table table;
	int err;

	if (copy_from_user(&table, argument, sizeof(table)))
		return -EFAULT;
	if (!run->unwinder)
		return -ENODEV;
	err = table.interpreter ? pms_interpreter_load(run->unwinder, table.interpreter, &interpreter) : 0;
	err = err ?: pms_unwinder_load(run->unwinder, &table, &interpreter);
	if (!err)
		wake_up_interruptible_all(&pms_readers_wait);
	return err;
}

static long offers_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct file *opened;
	u64 serial;
	int fd;

	if (command == PMUSAMPLE_IOC_JIT_OFFER)
		return give_offer(file, (void __user *)argument, true);
	if (command == PMUSAMPLE_IOC_LOAD_TABLE)
		return load_table(file, (void __user *)argument);
	if (command != PMUSAMPLE_IOC_OPEN_OFFERED)
		return -ENOTTY;
	if (get_user(serial, (u64 __user *)argument))
		return -EFAULT;
	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		return fd;
	opened = pms_offers_open_file(offers_of(file), serial);
	if (IS_ERR(opened)) {
		put_unused_fd(fd);
		return PTR_ERR(opened);
	}
	fd_install(fd, opened);
	return fd;
}

static int offers_release(struct inode *inode, struct file *file)
{
	pms_offers_close(offers_of(file));
	pms_run_put(file->private_data);
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.read = offers_read,
	.poll = offers_poll,
	.unlocked_ioctl = offers_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.release = offers_release,
};

/* Returns a new descriptor for the offers of the session's run, or a negative errno. */
int pms_offers_file_create(struct pms_session *session)
{
	struct pms_run *run = pms_session_get_newest_run(session);
	int result;

	if (!run)
		return -ESRCH;
	result = pms_names_open_offers(&run->names);
	if (!result) {
		result = anon_inode_getfd("[pmusample-offers]", &operations, run,
					  O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		if (result >= 0)
			return result;
		pms_offers_close(pms_names_offers(&run->names));
	}
	pms_run_put(run);
	return result;
}
