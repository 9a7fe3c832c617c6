// SPDX-License-Identifier: GPL-2.0-only
/* pmusample: samples a machine on PMU overflow interrupts. */

#include <linux/module.h>

#include "api/chardev.h"
#include "api/netlink.h"
#include "api/session.h"
#include "base/shared.h"
#include "run/arming.h"
#include "stream/preamble.h"

struct workqueue_struct *pms_workqueue;
DECLARE_WAIT_QUEUE_HEAD(pms_readers_wait);

/* Where an ACK has no buffer of its own, its text must outlive the request. */
static char *spare_extack_buffer(void)
{
	static char buffers[64][NETLINK_MAX_FMTMSG_LEN];
	static atomic_t next;

	return buffers[(unsigned int)atomic_inc_return(&next) % ARRAY_SIZE(buffers)];
}

/**
 * pms_refuse() - say why a request fails
 * @extack: the request's, or NULL
 * @err: a negative errno
 * @format: of the text, which is cut at 79 characters
 *
 * Return: @err.
 */
int pms_refuse(struct netlink_ext_ack *extack, int err, const char *format, ...)
{
	va_list args;
	char *text;

	if (!extack)
		return err;
	text = PMS_HAVE_EXTACK_BUFFER ? pms_extack_buffer(extack) : spare_extack_buffer();
	va_start(args, format);
	vscnprintf(text, NETLINK_MAX_FMTMSG_LEN, format, args);
	va_end(args);
	extack->_msg = text;
	return err;
}

static int __init pms_init(void)
{
	int err;

	pms_preamble_init();

	pms_workqueue = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!pms_workqueue)
		return -ENOMEM;
	err = pms_hotplug_init();
	if (err)
		goto err_workqueue;
	err = pms_sessions_init();
	if (err)
		goto err_hotplug;
	err = pms_netlink_init();
	if (err)
		goto err_sessions;
	err = pms_chardev_init();
	if (err)
		goto err_netlink;
	return 0;

err_netlink:
	pms_netlink_exit();
err_sessions:
	pms_sessions_exit();
err_hotplug:
	pms_hotplug_exit();
err_workqueue:
	destroy_workqueue(pms_workqueue);
	return err;
}

static void __exit pms_exit(void)
{
	/* An open device pins the module, so no reader or private session is left. */
	pms_chardev_exit();
	/* No request is under way after this, and none can come. */
	pms_netlink_exit();
	/* No handler, probe, timer or worker runs after this. */
	pms_sessions_exit();
	pms_hotplug_exit();
	destroy_workqueue(pms_workqueue);
}

module_init(pms_init);
module_exit(pms_exit);

MODULE_DESCRIPTION("Sampling on PMU overflow interrupts");
MODULE_LICENSE("GPL");
MODULE_ALIAS_GENL_FAMILY(PMUSAMPLE_GENL_NAME);
