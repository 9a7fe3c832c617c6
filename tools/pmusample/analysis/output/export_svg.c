// SPDX-License-Identifier: GPL-2.0-only
/*
 * A flame graph in one file. The picture is whole without its script, so that it
 * also shows in a web page or a viewer of images.
 */
#include <inttypes.h>
#include <math.h>

#include "analysis/output/diff.h"
#include "analysis/output/export.h"
#include "analysis/output/report.h"
#include "util/text.h"
#include "util/units.h"

/* In pixels. */
#define WIDTH		1200
#define MARGIN		10
#define ROW		17
#define TITLE		30
#define NARROW		24	/* a frame too narrow for its name; as in export_svg.js */

__asm__(".pushsection .rodata\n"
	"export_svg_script: .incbin \"analysis/output/export_svg.js\"\n"
	".byte 0\n"
	".popsection");
extern const char export_svg_script[] __attribute__((visibility("hidden")));

static const char style[] =
	"text { font: 12px 'DejaVu Sans', Verdana, sans-serif; fill: #111; white-space: pre }\n"
	"#title { font-size: 17px; font-weight: bold }\n"
	".note { font-family: 'DejaVu Sans Mono', monospace; font-size: 11px; fill: #444 }\n"
	".frame, #reset { cursor: pointer }\n"
	".frame rect { stroke: #fff; stroke-width: 1 }\n"
	".narrow rect { stroke: none }\n"
	".frame:hover rect { stroke: #111; stroke-width: 2 }\n"
	".gone rect { stroke: #08306b; stroke-dasharray: 3 2 }\n"
	".gone text { text-decoration: line-through }\n"
	".found rect { fill: #e879f9 }\n"
	".ancestor { opacity: 0.55 }\n"
	".hidden, .narrow text { display: none }\n"
	"#reset { fill: #0645ad; text-decoration: underline }\n"
	"#tip { pointer-events: none }\n"
	"#search { width: 200px; margin: 2px; box-sizing: border-box }\n";

/* Each kind has a colour, which a frame's name moves by up to @spread in green. */
static const struct {
	const char *legend;
	unsigned int red, green, blue, spread;
} colours[CALLTREE_KINDS] = {
	[CALLTREE_GROUP] = { NULL, 208, 208, 208, 1 },
	[CALLTREE_USER] = { "running, user", 250, 170, 90, 50 },
	[CALLTREE_INTERPRETED] = { "running, Python", 240, 215, 100, 25 },
	[CALLTREE_KERNEL] = { "running, kernel", 240, 105, 95, 35 },
	[CALLTREE_RUNNABLE] = { "runnable", 140, 195, 125, 35 },
	[CALLTREE_BLOCKED] = { "blocked", 140, 175, 240, 35 },
	[CALLTREE_IDLE] = { "idle", 205, 205, 230, 15 },
};

/*
 * For changes. Orange and blue differ for every kind of colour blindness. Each goes from the first
 * colour to the second, as the change goes from nothing to all of the frame.
 */
static const double more[2][3] = { { 254, 224, 182 }, { 236, 124, 16 } };
static const double less[2][3] = { { 209, 229, 245 }, { 84, 160, 220 } };

struct flame {
	const struct export *export;
	const struct pmusample_trigger_record *trigger;
	uint64_t whole;
	unsigned int rows;
	unsigned int kinds;	/* a bit for each that is drawn */
	bool pruned;
};

/* XML has no way to hold U+FFFE and U+FFFF. */
static char *markup(const char *name)
{
	g_autofree char *escaped = text_escape(name);
	g_autoptr(GString) text = g_string_new(escaped);

	g_string_replace(text, "\xef\xbf\xbe", TEXT_REPLACEMENT, 0);
	g_string_replace(text, "\xef\xbf\xbf", TEXT_REPLACEMENT, 0);
	return g_markup_escape_text(text->str, text->len);
}

static uint64_t amount(const struct flame *flame, const struct calltree_node *node)
{
	return flame->export->weight == EXPORT_SAMPLES ? node->samples : node->weight;
}

static bool is_drawn(const struct flame *flame, const struct calltree_node *node)
{
	return percent(amount(flame, node), flame->whole) >= flame->export->min_percent;
}

static void survey(struct flame *flame, const struct calltree_node *node, unsigned int row)
{
	if (!is_drawn(flame, node)) {
		flame->pruned = true;
		return;
	}
	flame->rows = MAX(flame->rows, row + 1);
	flame->kinds |= 1U << node->kind;
	for (const GSList *child = node->children; child; child = child->next)
		survey(flame, child->data, row + 1);
}

static void print_fill(FILE *out, enum calltree_kind kind, unsigned int shade)
{
	fprintf(out, " fill=\"#%02x%02x%02x\"", colours[kind].red,
		colours[kind].green + shade % colours[kind].spread, colours[kind].blue);
}

static void print_change_fill(FILE *out, const struct estimate sides[SIDES])
{
	double old = sides[OLD].weight, new = sides[NEW].weight,
	       part = fabs(new - old) / MAX(MAX(old, new), 1);
	const double (*ends)[3] = new > old ? more : less;

	fputs(" fill=\"#", out);
	for (int i = 0; i < 3; i++)
		fprintf(out, "%02lx", estimates_agree(sides[OLD], sides[NEW]) ? 0xe4 :
			lround(ends[0][i] + part * (ends[1][i] - ends[0][i])));
	putc('"', out);
}

static void print_change_tooltip(const struct flame *flame, const struct estimate sides[SIDES],
				 const char *name)
{
	g_autofree char *old = diff_amount(flame->trigger, sides[OLD].weight);
	g_autofree char *new = diff_amount(flame->trigger, sides[NEW].weight);
	g_autofree char *growth = diff_growth(sides[OLD].weight, sides[NEW].weight);

	fprintf(flame->export->out, "<title>%s (from %s to %s: %s%s)</title>", name, old, new, growth,
		estimates_agree(sides[OLD], sides[NEW]) ? ", within noise" : "");
}

static void print_change_legend(FILE *out, unsigned int y)
{
	static const struct {
		const char *text;
		struct estimate sides[SIDES];
	} keys[] = {
		{ "new", { { 0 }, { 2 } } }, { "more", { { 2 }, { 3 } } }, { "within noise" }, { "less", { { 3 }, { 2 } } },
		{ "gone", { { 2 }, { 0 } } },
	};

	for (unsigned int i = 0, x = MARGIN; i < G_N_ELEMENTS(keys); i++, x += 100) {
		fprintf(out, "<g%s><rect x=\"%u\" y=\"%u\" width=\"11\" height=\"11\"",
			i + 1 == G_N_ELEMENTS(keys) ? " class=\"gone\"" : "", x, y - 10);
		print_change_fill(out, keys[i].sides);
		fprintf(out, "/><text x=\"%u\" y=\"%u\">%s</text></g>\n", x + 16, y, keys[i].text);
	}
}

static void print_tooltip(const struct flame *flame, const struct calltree_node *node,
			  const char *name)
{
	FILE *out = flame->export->out;

	fprintf(out, "<title>%s (%s sample%s, ", name, format_count(node->samples).text,
		node->samples == 1 ? "" : "s");
	if (flame->trigger->unit == PMUSAMPLE_UNIT_NANOSECONDS)
		fprintf(out, "%s, ", format_duration(node->weight).text);
	else
		fprintf(out, "%s events, ", format_count(node->weight).text);
	fprintf(out, "%.2f%%)</title>", percent(amount(flame, node), flame->whole));
}

/* Each frame is a viewport of its own, which clips its name at any zoom. */
static void print_frame(const struct flame *flame, const struct calltree_node *node,
			uint64_t start, unsigned int row)
{
	double width = percent(amount(flame, node), flame->whole);
	g_autofree char *name = markup(node->name);
	bool is_change = flame->export->comparison;
	FILE *out = flame->export->out;

	fprintf(out, "<svg class=\"frame%s%s\" x=\"%.4f%%\" y=\"%u\" width=\"%.4f%%\" height=\"%d\"",
		width * (WIDTH - 2 * MARGIN) < 100 * NARROW ? " narrow" : "",
		is_change && !(node->sides[NEW].weight > 0) ? " gone" : "",
		percent(start, flame->whole), (flame->rows - 1 - row) * ROW, width, ROW);
	fprintf(out, " data-start=\"%" PRIu64 "\" data-weight=\"%" PRIu64 "\">", start,
		amount(flame, node));
	if (is_change)
		print_change_tooltip(flame, node->sides, name);
	else
		print_tooltip(flame, node, name);
	fprintf(out, "<rect width=\"100%%\" height=\"%d\"", ROW - 1);
	if (is_change)
		print_change_fill(out, node->sides);
	else
		print_fill(out, node->kind, g_str_hash(node->name));
	fprintf(out, "/><text x=\"3\" y=\"12\">%s</text></svg>\n", name);
}

static void print_frames(const struct flame *flame, const struct calltree_node *node,
			 uint64_t start, unsigned int row)
{
	if (!is_drawn(flame, node))
		return;
	print_frame(flame, node, start, row);
	for (const GSList *child = node->children; child; child = child->next) {
		print_frames(flame, child->data, start, row + 1);
		start += amount(flame, child->data);
	}
}

static void print_legend(const struct flame *flame, unsigned int y)
{
	FILE *out = flame->export->out;
	unsigned int x = MARGIN;

	for (unsigned int kind = 0; kind < CALLTREE_KINDS; kind++) {
		if (!colours[kind].legend || !(flame->kinds >> kind & 1))
			continue;
		fprintf(out, "<rect x=\"%u\" y=\"%u\" width=\"11\" height=\"11\"", x, y - 10);
		print_fill(out, kind, colours[kind].spread / 2);
		fprintf(out, "/><text x=\"%u\" y=\"%u\">%s</text>\n", x + 16, y, colours[kind].legend);
		x += 130;
	}
}

/* The head of a report, so that a picture shared without its trace still shows what was lost. */
static GStrv notes_of(const struct export *export)
{
	g_autoptr(GPtrArray) tables = export->comparison ?
					      changes_new(export->comparison, RANKING_BY_DEFAULT) :
					      rankings_new(export->profile, RANKING_BY_DEFAULT);
	g_autoptr(GString) text = g_string_new(NULL);

	if (export->comparison)
		diff_head(text, export->comparison);
	else
		report_head(text, export->profile, "Trace:");
	if (!tables->len) {
		g_string_append(text, "No samples.");
	} else if (export->comparison) {
		diff_title(text, tables->pdata[0]);
		g_string_append(
			text,
			"Widths:    each stack has that of its heavier side, so what is gone shows too");
	} else {
		report_title(text, tables->pdata[0]);
	}
	return g_strsplit(g_strchomp(text->str), "\n", 0);
}

/* Returns where the graph begins. */
static unsigned int print_head(const struct flame *flame)
{
	g_autofree char *plain = g_strconcat(flame->export->comparison ? "Changes in " : "Flame graph of ",
					     flame->trigger->name, NULL);
	g_autofree char *title = markup(flame->export->title ?: plain);
	g_auto(GStrv) notes = notes_of(flame->export);
	unsigned int top = TITLE + g_strv_length(notes) * 14 + MARGIN;
	unsigned int height = top + (flame->rows + 2) * ROW;
	FILE *out = flame->export->out;

	fprintf(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\""
		" viewBox=\"0 0 %d %u\">\n<style>\n%s</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text id=\"title\" x=\"%d\" y=\"23\">%s</text>\n",
		WIDTH, height, WIDTH, height, style, MARGIN, title);
	for (unsigned int i = 0; notes[i]; i++) {
		g_autofree char *note = markup(notes[i]);

		fprintf(out, "<text class=\"note\" x=\"%d\" y=\"%u\">%s</text>\n", MARGIN,
			TITLE + 12 + i * 14, note);
	}
	return top;
}

/* They sit at the foot, beside the widest frames, where the script scrolls to. */
static void print_controls(FILE *out, unsigned int y)
{
	fprintf(out, "<svg id=\"corner\" x=\"100%%\" y=\"%u\" overflow=\"visible\">"
		"<text id=\"matched\" x=\"-220\" y=\"22\" text-anchor=\"end\"/>"
		"<text id=\"reset\" class=\"hidden\" x=\"-480\" y=\"22\">Reset zoom</text></svg>\n"
		"<g id=\"tip\" class=\"hidden\"><rect height=\"22\" rx=\"3\" fill=\"#ffe\""
		" stroke=\"#555\"/><text x=\"6\" y=\"15\"/></g>\n"
		"<script><![CDATA[\n%s]]></script>\n</svg>\n", y, export_svg_script);
}

void export_svg(struct export *export)
{
	struct calltree *tree = export->comparison ?
					calltree_of_changes(export->comparison, export->trigger) :
					calltree_of_stacks(export->profile, 1U << export->trigger);
	const struct calltree_node *root = calltree_by_name(tree);
	struct flame flame = { export, profile_trigger(export->profile, export->trigger) };
	unsigned int top, foot;

	flame.whole = amount(&flame, root);
	if (flame.whole)
		survey(&flame, root, 0);
	top = print_head(&flame);
	foot = top + flame.rows * ROW;
	fprintf(export->out, "<svg id=\"graph\" x=\"%d\" y=\"%u\" width=\"%d\" height=\"%u\"%s>\n",
		MARGIN, top, WIDTH - 2 * MARGIN, foot - top, flame.pruned ? " data-pruned=\"1\"" : "");
	if (flame.whole)
		print_frames(&flame, root, 0, 0);
	fputs("</svg>\n", export->out);
	if (export->comparison)
		print_change_legend(export->out, foot + 22);
	else
		print_legend(&flame, foot + 22);
	print_controls(export->out, foot);
	calltree_free(tree);
}
