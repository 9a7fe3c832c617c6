// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "control/module.h"
#include "control/netlink.h"
#include "util/error.h"

static int explain_open(int error)
{
	if (error == ENOENT)
		return error_set(error, "the module is loaded, but %s is missing (in a container, pass the device in)",
				 PMUSAMPLE_DEVICE);
	if (error != EACCES && error != EPERM)
		return error_set(error, "%s: %s", PMUSAMPLE_DEVICE, strerror(error));
	/* With the file's permission and the capability, only a security module is left to refuse. */
	if (error == EACCES && !faccessat(AT_FDCWD, PMUSAMPLE_DEVICE, R_OK, AT_EACCESS) &&
	    !module_check_privilege())
		return error_set(error, "a security module forbids this process to profile the kernel (see 'pmusample doctor')");
	return module_check_access() ?:
	       error_set(error, "%s: %s (run as root, or get access to it through a udev rule)",
			 PMUSAMPLE_DEVICE, strerror(error));
}

static int attach(struct control *control)
{
	struct pmusample_attach argument = {};

	snprintf(argument.name, sizeof(argument.name), "%s", control->session);
	if (!ioctl(control->device, PMUSAMPLE_IOC_ATTACH, &argument))
		return 0;
	if (errno == ENOENT)
		return error_set(errno, "there is no session '%s'", control->session);
	return error_set(errno, "session '%s': %m", control->session);
}

static int make_private(struct control *control)
{
	if (!ioctl(control->device, PMUSAMPLE_IOC_PRIVATE))
		return 0;
	if (errno == ENOSPC)
		return error_set(errno, "there are %d sessions already (see 'pmusample status --all')",
				 PMUSAMPLE_MAX_SESSIONS);
	return error_set(errno, "cannot make a session: %m");
}

static int open_device(struct control *control, enum control_mode mode)
{
	int err = 0;

	control->device = open(PMUSAMPLE_DEVICE, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (control->device < 0)
		return explain_open(errno);
	if (mode == CONTROL_PRIVATE)
		err = make_private(control);
	else if (control->session)
		err = attach(control);
	if (!err && ioctl(control->device, PMUSAMPLE_IOC_TOKEN, &control->token))
		err = error_set(errno, "%s: %m", PMUSAMPLE_DEVICE);
	return err;
}

int control_open(struct control *control, const char *session, enum control_mode mode)
{
	int err;

	*control = (struct control){ .session = session, .device = -1 };
	err = netlink_connect(control);
	if (err == -ENOENT)
		err = module_load() ?: netlink_connect(control);
	if (!err && mode != CONTROL_NETLINK)
		err = open_device(control, mode);
	if (err)
		control_close(control);
	return err;
}

int control_rotate(struct control *control)
{
	if (ioctl(control->device, PMUSAMPLE_IOC_ROTATE))
		return error_set(errno, "cannot end the stream: %m");
	return 0;
}

void control_close(struct control *control)
{
	if (control->device >= 0)
		close(control->device);
	if (control->socket)
		mnl_socket_close(control->socket);
	*control = (struct control){ .device = -1 };
}
