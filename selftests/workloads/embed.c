// SPDX-License-Identifier: GPL-2.0-only
/* embed LIBPYTHON ARGUMENTS...: a program of its own that runs Python from a library. */
#include <dlfcn.h>
#include <err.h>
#include <stddef.h>

static __attribute__((noipa)) int host(const char *path, int argc, char **argv)
{
	void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
	int (*run)(int argc, char **argv) = library ? dlsym(library, "Py_BytesMain") : NULL;

	if (!run)
		errx(1, "%s", dlerror());
	return run(argc, argv);
}

int main(int argc, char **argv)
{
	const char *path = argv[1];

	argv[1] = argv[0];
	return host(path, argc - 1, argv + 1);
}
