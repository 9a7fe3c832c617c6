/* SPDX-License-Identifier: GPL-2.0-only */
/* The keys that sign modules for Secure Boot. Each is named by its certificate's file. */
#ifndef CONTROL_SIGNING_H
#define CONTROL_SIGNING_H

#include <limits.h>
#include <stdbool.h>

#define DKMS_SETTINGS	"/etc/dkms/framework.conf"
#define AKMODS_KEY	"/etc/pki/akmods/certs/public_key.der"

/* Set @path to where this machine's DKMS keeps its key. Returns whether the key is there. */
bool signing_dkms_key(char path[PATH_MAX]);

#endif
