// SPDX-License-Identifier: GPL-2.0-only
/* libdebuginfod brings libcurl and its dozens of libraries, so it is loaded only on demand. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "symbols/worker.h"
#include "util/clock.h"
#include "util/units.h"

#define LIBRARY		"libdebuginfod.so.1"
#define PROGRESS_EVERY	(2 * NSEC_PER_SEC)

typedef int progress_fn(void *client, long done, long total);
typedef int find_fn(void *client, const unsigned char *build_id, int size, char **path);

static struct {
	bool tried;
	void *client;		/* NULL if there is no use in asking */
	find_fn *find_executable, *find_debuginfo;
	void (*end)(void *client);
	warn_fn *warn;
	const char *name;	/* of what is being fetched */
	uint64_t next_progress;
} library;

static int show_progress(void *client, long done, long total)
{
	if (monotonic_now() < library.next_progress)
		return 0;
	library.next_progress = monotonic_now() + PROGRESS_EVERY;
	if (total > 0)
		warn_format(library.warn, "fetching names for %.500s: %s of %s", library.name,
			    format_size(done).text, format_size(total).text);
	else
		warn_format(library.warn, "asking debuginfod for the names of %.500s", library.name);
	return 0;
}

static void load(void)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	void (*set_progress)(void *client, progress_fn *function);
	void *(*begin)(void);
	void *handle;

	library.tried = true;
	if (!servers || !servers[strspn(servers, " ")])
		return;
	handle = dlopen(LIBRARY, RTLD_LAZY);
	if (!handle) {
		warn_format(library.warn, "DEBUGINFOD_URLS is set, but " LIBRARY " is not installed");
		return;
	}
	begin = dlsym(handle, "debuginfod_begin");
	set_progress = dlsym(handle, "debuginfod_set_progressfn");
	library.end = dlsym(handle, "debuginfod_end");
	library.find_executable = dlsym(handle, "debuginfod_find_executable");
	library.find_debuginfo = dlsym(handle, "debuginfod_find_debuginfo");
	/* By default it would wait 90 s for a server that is absent, and then try twice more. */
	setenv("DEBUGINFOD_TIMEOUT", "10", false);
	setenv("DEBUGINFOD_RETRY_LIMIT", "0", false);
	library.client = begin();
	if (library.client)
		set_progress(library.client, show_progress);
}

bool debuginfod_fetch(enum file_role role, const struct build_id *id, const char *name,
		      warn_fn *warn, char path[PATH_MAX])
{
	char *found = NULL;
	int fd;

	library.warn = warn;
	library.name = name;
	library.next_progress = monotonic_now() + PROGRESS_EVERY / 2;
	if (!library.tried)
		load();
	if (!library.client)
		return false;
	fd = (role == ROLE_MAIN ? library.find_executable : library.find_debuginfo)(
		library.client, id->bytes, (int)id->size, &found);
	if (fd >= 0) {
		snprintf(path, PATH_MAX, "%s", found);
		free(found);
		close(fd);
	} else if (fd != -ENOENT) {
		warn_format(warn, "debuginfod is not asked again: %s (see DEBUGINFOD_URLS)", strerror(-fd));
		library.end(library.client);
		library.client = NULL;
	}
	return fd >= 0;
}
