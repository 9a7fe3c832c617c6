// SPDX-License-Identifier: GPL-2.0-only
/* See config.h. */

#include "config/config.h"

void pms_config_copy(struct pms_config *copy, const struct pms_config *config)
{
	unsigned int i;

	for (i = 0; i < PMUSAMPLE_MAX_ACTIONS; i++)
		copy->actions[i] = pms_action_get(config->actions[i]);
	for (i = 0; i < PMUSAMPLE_MAX_TRIGGERS; i++)
		copy->triggers[i] = pms_trigger_get(config->triggers[i]);
}

void pms_config_clear(struct pms_config *config)
{
	unsigned int i;

	for (i = 0; i < PMUSAMPLE_MAX_TRIGGERS; i++)
		pms_trigger_put(config->triggers[i]);
	for (i = 0; i < PMUSAMPLE_MAX_ACTIONS; i++)
		pms_action_put(config->actions[i]);
	memset(config, 0, sizeof(*config));
}

/* The first trigger from @index on. */
const struct pms_trigger *pms_config_next_trigger(const struct pms_config *config,
						  unsigned int *index)
{
	for (; *index < PMUSAMPLE_MAX_TRIGGERS; ++*index)
		if (config->triggers[*index])
			return config->triggers[*index];
	return NULL;
}
