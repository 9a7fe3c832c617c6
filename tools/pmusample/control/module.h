/* SPDX-License-Identifier: GPL-2.0-only */
/* Loading the module, and checking the right to use it. Errors name the cause and the remedy. */
#ifndef CONTROL_MODULE_H
#define CONTROL_MODULE_H

int module_load(void);
int module_check_privilege(void);
int module_check_lockdown(void);

static inline int module_check_access(void)
{
	return module_check_privilege() ?: module_check_lockdown();
}

#endif
