// SPDX-License-Identifier: GPL-2.0-only
/* Gives a netlink request the reason why it fails. */

#include <linux/netlink.h>

#include "base/refuse.h"

/* Older kernels have no buffer in the extack, and its text must outlive the request. */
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
