// SPDX-License-Identifier: GPL-2.0-only
/*
 * A new module can be loaded at the addresses of one that was sampled, and kallsyms then
 * has the wrong names. That can happen until the samples are read, which may be long after
 * a stop or a freeze. So loads are watched for as long as the run is kept. A module that
 * is unloaded takes its symbols with it, so those are written to the lanes first.
 */

#include <linux/delay.h>
#include <linux/module.h>

#include "base/clock.h"
#include "names/ksyms.h"
#include "names/modules.h"

/* An unload waits for a reader to make room for its symbols, but only this many milliseconds. */
#define UNLOAD_PATIENCE 250

/* Fill in a record that has room for @name. */
static void describe(struct pmusample_map_record *map, const struct pms_module_load *load,
		     const char *name)
{
	size_t length = strlen(name), room = ALIGN(length + 1, 8);

	*map = (struct pmusample_map_record) {
		.record = { sizeof(*map) + room, PMUSAMPLE_RECORD_MAP, PMUSAMPLE_MAP_MODULE },
		.start = load->start,
		.size = load->end - load->start,
		.path_offset = sizeof(*map),
	};
	memcpy_and_pad((void *)map + sizeof(*map), room, name, length, 0);
}

static void widen(struct pms_module_load *all, const struct pms_module_load *load)
{
	all->start = all->end ? min(all->start, load->start) : load->start;
	all->end = max(all->end, load->end);
	all->time = max(all->time, load->time);
	all->unrecorded |= load->unrecorded;
}

static void remember(struct pms_modules *modules, const struct pms_module_load *load)
{
	struct pms_module_load *loads = modules->loads;

	if (modules->count == PMS_MODULE_LOADS) {
		widen(&loads[1], &loads[0]);
		memmove(loads, loads + 1, --modules->count * sizeof(*loads));
	}
	loads[modules->count++] = *load;
}

#ifdef CONFIG_KALLSYMS
/* Write symbols from *@index on, for as long as that pushes no other record out. True if all are. */
static bool write_symbols(struct pms_lifecycle *lifecycle, const struct module *mod,
			  unsigned int *index)
{
	const struct mod_kallsyms *table = &mod->core_kallsyms;

	for (; *index < table->num_symtab; ++*index) {
		const Elf_Sym *symbol = &table->symtab[*index];

		if (*index % 16 == 0 && pms_lifecycle_fuller_than(lifecycle, 3))
			return false;
		if (ELF_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_size)
			pms_ksyms_write(lifecycle, kallsyms_symbol_value(symbol), symbol->st_size,
					table->strtab + symbol->st_name, mod->name, true);
	}
	return true;
}
#else
#define write_symbols(...) true
#endif

static void module_going(struct pms_modules *modules, const struct module *mod)
{
	struct pms_rings *rings = modules->lifecycle->rings;
	unsigned int index = 0, waits;
	bool done;

	for (waits = 0; waits < UNLOAD_PATIENCE; waits++) {
		mutex_lock(&rings->lock);
		done = !modules->recording || write_symbols(modules->lifecycle, mod, &index) ||
		       !rings->reading;
		mutex_unlock(&rings->lock);
		if (done)
			return;
		pms_rings_wake_reader(rings);
		fsleep(USEC_PER_MSEC);
	}
}

static int module_changed(struct notifier_block *notifier, unsigned long state, void *data)
{
	struct pms_modules *modules = container_of(notifier, struct pms_modules, notifier);
	u64 record[(sizeof(struct pmusample_map_record) + MODULE_NAME_LEN) / sizeof(u64) + 1];
	const struct module *mod = data;
	struct pms_module_load load;
	u64 recorded = 0;

	if (state == MODULE_STATE_GOING)
		module_going(modules, mod);
	if (state != MODULE_STATE_COMING || !pms_module_text_size(mod))
		return NOTIFY_DONE;
	load.start = (unsigned long)pms_module_text(mod);
	load.end = load.start + pms_module_text_size(mod);
	describe((void *)record, &load, mod->name);

	mutex_lock(&modules->lifecycle->rings->lock);
	if (modules->recording)
		recorded = pms_lifecycle_write(modules->lifecycle, (void *)record);
	load.time = recorded ?: pms_now();
	load.unrecorded = !recorded;
	remember(modules, &load);
	mutex_unlock(&modules->lifecycle->rings->lock);
	return NOTIFY_OK;
}

/**
 * pms_modules_put_late() - write one map that spans the loads that a stream has not reported
 * @modules: the run's
 * @at: where, with room for %PMS_LATE_MODULES_SIZE
 * @begin: the time at which the stream began
 * @last: the time of its last record
 * @time: for the map
 *
 * Those are the loads after @last, and any since @begin whose record was lost.
 *
 * Return: the end of the map, or @at if there is none.
 */
void *pms_modules_put_late(const struct pms_modules *modules, void *at, u64 begin, u64 last, u64 time)
{
	struct pmusample_map_record *map = at;
	const struct pms_module_load *load;
	struct pms_module_load late = {};

	for (load = modules->loads; load < modules->loads + modules->count; load++)
		if (load->time > (load->unrecorded ? begin : last))
			widen(&late, load);
	if (!late.end)
		return at;
	describe(map, &late, "");
	map->record.time = time;
	return at + map->record.length;
}

void pms_modules_start(struct pms_modules *modules, struct pms_lifecycle *lifecycle)
{
	modules->lifecycle = lifecycle;
	modules->recording = true;
	modules->notifier.notifier_call = module_changed;
	register_module_notifier(&modules->notifier);
}

void pms_modules_stop(struct pms_modules *modules)
{
	if (!modules->lifecycle)
		return;
	mutex_lock(&modules->lifecycle->rings->lock);
	modules->recording = false;
	mutex_unlock(&modules->lifecycle->rings->lock);
}

/* This waits for a call under way. */
void pms_modules_free(struct pms_modules *modules)
{
	if (modules->notifier.notifier_call)
		unregister_module_notifier(&modules->notifier);
}
