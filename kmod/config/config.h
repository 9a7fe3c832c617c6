/* SPDX-License-Identifier: GPL-2.0-only */
/* What a session is set up to do: its actions and triggers. */
#ifndef PMS_CONFIG_H
#define PMS_CONFIG_H

#include "config/trigger.h"

/**
 * struct pms_config - a session's configuration, or a run's copy of it
 * @actions: indexed by id minus one; each holds a reference
 * @triggers: likewise
 */
struct pms_config {
	struct pms_action *actions[PMUSAMPLE_MAX_ACTIONS];
	struct pms_trigger *triggers[PMUSAMPLE_MAX_TRIGGERS];
};

static inline const struct pms_action *pms_config_action_of(const struct pms_config *config,
							    const struct pms_trigger *trigger)
{
	return config->actions[trigger->record.action - 1];
}

void pms_config_copy(struct pms_config *copy, const struct pms_config *config);
void pms_config_clear(struct pms_config *config);
const struct pms_trigger *pms_config_next_trigger(const struct pms_config *config,
						  unsigned int *index);

/* Visit each trigger; @index is its id minus one. */
#define pms_for_each_trigger(trigger, index, config) \
	for ((index) = 0; ((trigger) = pms_config_next_trigger(config, &(index))); (index)++)

#endif /* PMS_CONFIG_H */
