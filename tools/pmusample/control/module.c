// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <glob.h>
#include <linux/capability.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "control/module.h"
#include "util/error.h"
#include "util/file.h"

#define MODULES		"/lib/modules/"
#define MODPROBE	"LC_ALL=C PATH=/usr/sbin:/usr/bin:/sbin:/bin modprobe pmusample 2>&1"
#define REBUILD		"run 'dkms autoinstall', or 'make install' in its source"

/* Only the initial namespace maps every user to itself. */
static bool in_user_namespace(void)
{
	char map[64];

	return !file_read_line(map, sizeof(map), "/proc/self/uid_map") && !strstr(map, "4294967295");
}

static bool capable(int capability)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3];

	return !syscall(SYS_capget, &header, data) &&
	       data[CAP_TO_INDEX(capability)].effective & (1U << capability % 32) &&
	       !in_user_namespace();
}

int module_check_privilege(void)
{
	if (capable(CAP_PERFMON) || capable(CAP_SYS_ADMIN))
		return 0;
	return error_set(EPERM, "sampling needs CAP_PERFMON or CAP_SYS_ADMIN (run as root%s)",
			 in_user_namespace() ? ", outside this user namespace" : "");
}

static bool locked_down(const char *level)
{
	char levels[128];

	return !file_read_line(levels, sizeof(levels), "/sys/kernel/security/lockdown") &&
	       strstr(levels, level);
}

int module_check_lockdown(void)
{
	if (!locked_down("[confidentiality]"))
		return 0;
	return error_set(EPERM, "the kernel's lockdown hides the kernel from profilers (sample user code alone, as with -e cycles:u -s ustack, or boot with lockdown=integrity)");
}

static int explain_missing(const char *release)
{
	const char *other;
	glob_t found;
	int err;

	if (glob(MODULES "*/{extra,updates,updates/dkms}/pmusample.ko*", GLOB_BRACE, NULL, &found))
		return error_set(ENOENT, "the module is not installed for Linux %s (install pmusample-dkms, or run 'make install' in its source)",
				 release);
	other = found.gl_pathv[0] + strlen(MODULES);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i] + strlen(MODULES);

		if (!strncmp(path, release, strlen(release)) && path[strlen(release)] == '/')
			other = NULL;
	}
	if (other)
		err = error_set(ENOENT, "the module is built for another kernel, %.*s, and not for %s (%s)",
				(int)strcspn(other, "/"), other, release, REBUILD);
	else
		err = error_set(ENOENT, "the module is installed, but modprobe does not know it (run depmod)");
	globfree(&found);
	return err;
}

static bool said(const char *output, int error)
{
	return strstr(output, strerror(error));
}

/* modprobe exits with 1 for every failure, so its message has to be parsed. */
static int explain_modprobe(char *output)
{
	struct utsname system;
	char disabled[8];

	uname(&system);
	if (strstr(output, "not found") && !strstr(output, "modprobe: not found"))
		return explain_missing(system.release);
	if (said(output, ENOEXEC) || strstr(output, "odule format") ||
	    strstr(output, "nknown symbol"))
		return error_set(ENOEXEC, "the module is built for another kernel, and %s refuses it (%s)",
				 system.release, REBUILD);
	if (said(output, EKEYREJECTED) || said(output, ENOKEY) || said(output, EBADMSG))
		return error_set(EKEYREJECTED, "the kernel rejects the module's signature (sign it, and enrol the key with 'mokutil --import')");
	file_read_line(disabled, sizeof(disabled), "/proc/sys/kernel/modules_disabled");
	if (said(output, EPERM) && disabled[0] == '1')
		return error_set(EPERM, "the module cannot be loaded, since kernel.modules_disabled is set (load it earlier in the boot)");
	if (said(output, EPERM) && (locked_down("[integrity]") || locked_down("[confidentiality]")))
		return error_set(EPERM, "the kernel's lockdown admits only signed modules (sign this one, and enrol the key with 'mokutil --import')");
	output[strcspn(output, "\n")] = '\0';
	return error_set(ENOENT, "the module is not loaded: %s (see dmesg)", output);
}

/* The kernel has just tried to autoload it, but does not say why that failed. modprobe does. */
int module_load(void)
{
	char output[1024];
	FILE *modprobe;

	if (!capable(CAP_SYS_MODULE))
		return error_set(ENOENT, "the module is not loaded (as root, run 'pmusample doctor' or 'modprobe pmusample')");
	modprobe = popen(MODPROBE, "re");
	if (!modprobe)
		return error_set(errno, "the module is not loaded, and modprobe cannot run: %m");
	output[fread(output, 1, sizeof(output) - 1, modprobe)] = '\0';
	return pclose(modprobe) ? explain_modprobe(output) : 0;
}
