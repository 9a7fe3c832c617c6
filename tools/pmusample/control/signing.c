// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "control/signing.h"

#define DKMS_KEY	"/var/lib/dkms/mok.pub"
#define UBUNTU_KEY	"/var/lib/shim-signed/mok/MOK.der"

/*
 * DKMS's settings are bash scripts, which may use $kernelver, so bash reads them.
 * This prints the certificate that they choose, or nothing. On Ubuntu and its
 * derivatives DKMS takes shim's key, unless a private key is set or only its own exists.
 */
#define PRINT_CHOSEN_KEY \
	"exec 2>/dev/null; /usr/bin/env -i PATH=/usr/bin:/bin bash --norc -c '" \
	"kernelver=$(uname -r);" \
	"for file in /etc/os-release " DKMS_SETTINGS " " DKMS_SETTINGS ".d/*.conf; do" \
	"	. \"$file\" >/dev/null;" \
	"done;" \
	"if [[ $ID$ID_LIKE = *ubuntu* && ! $mok_signing_key &&" \
	"      (-e " UBUNTU_KEY " || ! -e " DKMS_KEY ") ]]; then" \
	"	mok_certificate=" UBUNTU_KEY ";" \
	"fi;" \
	"printf %s \"$mok_certificate\"' </dev/null"

bool signing_dkms_key(char path[PATH_MAX])
{
	FILE *shell = popen(PRINT_CHOSEN_KEY, "re");

	if (!shell || !fgets(path, PATH_MAX, shell))
		snprintf(path, PATH_MAX, "%s", DKMS_KEY);
	if (shell)
		pclose(shell);
	/* It may lie in a folder that only root can enter. */
	return !access(path, F_OK) || errno == EACCES;
}
