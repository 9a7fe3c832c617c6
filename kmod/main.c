// SPDX-License-Identifier: GPL-2.0-only
/* pmusample: samples a machine on PMU overflow interrupts. */

#include <linux/module.h>

#include "api/chardev.h"
#include "api/netlink.h"
#include "api/session.h"
#include "base/queues.h"
#include "ring/rings.h"
#include "run/arming.h"
#include "run/header.h"
#include "unwind/pages.h"

static int __init pms_init(void)
{
	int err;

	pms_header_read_boot_id();

	err = pms_queues_init();
	if (err)
		return err;
	err = pms_rings_register_hotplug();
	if (err)
		goto err_queues;
	err = pms_arming_register_hotplug();
	if (err)
		goto err_rings;
	err = pms_sessions_init();
	if (err)
		goto err_arming;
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
err_arming:
	pms_arming_unregister_hotplug();
err_rings:
	pms_rings_unregister_hotplug();
err_queues:
	pms_queues_exit();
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
	pms_pages_sync();
	pms_arming_unregister_hotplug();
	pms_rings_unregister_hotplug();
	pms_queues_exit();
}

module_init(pms_init);
module_exit(pms_exit);

MODULE_DESCRIPTION("Sampling on PMU overflow interrupts");
MODULE_LICENSE("GPL");
MODULE_ALIAS_GENL_FAMILY(PMUSAMPLE_GENL_NAME);
