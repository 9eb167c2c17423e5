/* What `weft nodes` shows: the filters and the types of node for graphs, and each one's options. */
#include <math.h>
#include <string.h>
#include <weft/job.h>

#include "base/file.h"
#include "base/json.h"
#include "graph/bmf/node.h"
#include "job/fractal.h"
#include "job/islands/modules.h"
#include "job/kernel/kernel.h"
#include "lower/description.h"
#include "nodes/calculators/calculators.h"
#include "nodes/calculators/options.h"
#include "plan/filters/binder.h"
#include "zeta/front/library.h"

static void add_heading(WeftJson *json, json_t *object, const char *name, const char *runs_in,
                        const char *help)
{
    weft_json_add_text(json, object, "name", name);
    weft_json_add_text(json, object, "runs_in", runs_in);
    weft_json_add_text(json, object, "help", help ? help : "");
}

/* A built-in type of node that only graphs have. */
typedef struct GraphType {
    const char *name, *help;
    const WeftCalculatorOption *options;
    const WeftSettingTable *const *tables;
} GraphType;

/* It has no name after the last. */
static GraphType graph_type_at(size_t index)
{
    for (const WeftNodeTypeDesc *const *type = weft_calculator_types; *type; type++)
        if (index-- == 0)
            return (GraphType){(*type)->name, (*type)->help, .options = (*type)->user};
    if (index == 0)
        return (GraphType){weft_pass_through_type.name, .help = weft_pass_through_type.help};
    const WeftMediaModule *module = weft_media_module_at(index - 1);
    return module ? (GraphType){module->name, module->help, .tables = module->tables}
                  : (GraphType){0};
}

static GraphType find_graph_type(const char *name)
{
    GraphType type;
    for (size_t i = 0; (type = graph_type_at(i)).name && strcmp(type.name, name) != 0;)
        i++;
    return type;
}

/* A native filter, or our own format of input. */
static const WeftBinder *find_binder(const char *name)
{
    return strcmp(name, weft_fractal_binder.info.name) == 0 ? &weft_fractal_binder
                                                            : weft_binder_find(name);
}

static void list_nodes(WeftJson *json)
{
    json_t *nodes = weft_json_add(json, json->root, "nodes", json_array());
    for (size_t i = 0; weft_filter_info_at(i); i++)
        add_heading(json, weft_json_add(json, nodes, NULL, json_object()),
                    weft_filter_info_at(i)->name, "native", weft_filter_info_at(i)->help);
    for (size_t i = 0; weft_av_filter_name(i); i++) {
        const char *name = weft_av_filter_name(i);
        if (!weft_filter_info_find(name))
            add_heading(json, weft_json_add(json, nodes, NULL, json_object()), name, "libavfilter",
                        weft_av_filter_summary(name));
    }
    GraphType type;
    for (size_t i = 0; (type = graph_type_at(i)).name; i++)
        add_heading(json, weft_json_add(json, nodes, NULL, json_object()), type.name, "graph",
                    type.help);
    add_heading(json, weft_json_add(json, nodes, NULL, json_object()),
                weft_fractal_binder.info.name, "input", weft_fractal_binder.info.help);
}

static json_t *add_option(WeftJson *json, json_t *options, const WeftFilterOptionInfo *info)
{
    json_t *option = weft_json_add(json, options, NULL, json_object());
    weft_json_add_text(json, option, "name", info->name);
    weft_json_add_text(json, option, "alias", info->alias);
    weft_json_add_text(json, option, "type", info->type);
    weft_json_add_text(json, option, "default", info->default_text);
    weft_json_add_text(json, option, "help", info->help ? info->help : "");
    return option;
}

/* Releases `names`. */
static void add_choices(WeftJson *json, json_t *option, WeftText *names)
{
    json->failed |= names->failed;
    if (names->size && !names->failed)
        weft_json_add_text(json, option, "choices", names->data);
    weft_text_release(names);
}

static void add_rule(WeftJson *json, json_t *option, const WeftOptionRule *rule)
{
    if (rule->min < rule->max && isfinite(rule->min) && isfinite(rule->max)) {
        weft_json_add(json, option, "min", json_real(rule->min));
        weft_json_add(json, option, "max", json_real(rule->max));
    }
    WeftText names = {0};
    for (const WeftChoice *choice = rule->choices; choice && choice->name; choice++)
        weft_text_printf(&names, "%s%s", names.size ? "|" : "", choice->name);
    add_choices(json, option, &names);
}

static const WeftStdFile *source_of(const WeftBinder *binder)
{
    return weft_std_find(binder->source ? binder->source : binder->info.name);
}

static void describe_native(WeftJson *json, const WeftBinder *binder)
{
    static const WeftFilterOptionInfo enable = {
        .name = "enable",
        .type = "expression",
        .help = "Where this is 0, the frame passes unfiltered. Given by name only."};
    const WeftFilterInfo *info = &binder->info;
    add_heading(json, json->root, info->name, binder == &weft_fractal_binder ? "input" : "native",
                info->help);
    weft_json_add_text(json, json->root, "source",
                       source_of(binder) ? source_of(binder)->path : NULL);
    json_t *options = weft_json_add(json, json->root, "options", json_array());
    for (size_t i = 0; i < info->option_count; i++)
        add_rule(json, add_option(json, options, &info->options[i]), info->options[i].rule);
    if (binder->has_timeline)
        add_option(json, options, &enable);
}

static void add_calculator_option(WeftJson *json, json_t *options, const WeftCalculatorOption *row)
{
    static const char *const types[] = {[WEFT_CALCULATOR_OPTION_BOOL] = "bool",
                                        [WEFT_CALCULATOR_OPTION_INT] = "int",
                                        [WEFT_CALCULATOR_OPTION_FLOAT] = "float",
                                        [WEFT_CALCULATOR_OPTION_ENUM] = "choice",
                                        [WEFT_CALCULATOR_OPTION_JSON] = "message"};
    json_t *option = add_option(
        json, options, &(WeftFilterOptionInfo){.name = row->name, .type = types[row->type]});
    WeftText names = {0};
    for (const char *const *name = row->names; name && *name; name++)
        weft_text_printf(&names, "%s%s", names.size ? "|" : "", *name);
    add_choices(json, option, &names);
}

static void add_settings(WeftJson *json, json_t *options, const WeftSettingTable *table)
{
    for (size_t i = 0; i < table->count; i++) {
        WeftText name = {0};
        weft_text_printf(&name, "%s%s", table->group, table->rows[i].name);
        json->failed |= name.failed;
        add_option(json, options,
                   &(WeftFilterOptionInfo){.name = name.data,
                                           .type = weft_setting_expectation(table->rows[i].kind)});
        weft_text_release(&name);
    }
}

static void describe_graph_type(WeftJson *json, GraphType type)
{
    add_heading(json, json->root, type.name, "graph", type.help);
    json_t *options = weft_json_add(json, json->root, "options", json_array());
    for (const WeftCalculatorOption *row = type.options; row && row->name; row++)
        add_calculator_option(json, options, row);
    for (const WeftSettingTable *const *table = type.tables; table && *table; table++)
        add_settings(json, options, *table);
}

static WeftStatus fail_unknown(const char *name, WeftError *err)
{
    WeftSuggestion suggestion = {.word = name};
    GraphType type;
    for (size_t i = 0; (type = graph_type_at(i)).name; i++)
        weft_suggestion_offer(&suggestion, type.name);
    return suggestion.best ? weft_fail_unknown(err, &suggestion, "unknown node '%s'", name)
                           : weft_filter_fail_unknown(name, err);
}

static WeftStatus describe_libavfilter(WeftJson *json, const char *name, WeftError *err)
{
    WeftArena arena = {0};
    WeftAvFilterOption *found = NULL;
    size_t count = 0;
    const WeftStatus status = weft_av_filter_options(name, &arena, &found, &count, err);
    add_heading(json, json->root, name, "libavfilter", weft_av_filter_summary(name));
    json_t *options = weft_json_add(json, json->root, "options", json_array());
    for (size_t i = 0; i < count && status == WEFT_OK; i++) {
        const WeftFilterOptionInfo info = {
            .name = found[i].name,
            .type = found[i].type,
            .default_text = *found[i].fallback ? found[i].fallback : NULL,
            .help = found[i].help,
        };
        json_t *option = add_option(json, options, &info);
        if (*found[i].choices)
            weft_json_add_text(json, option, "choices", found[i].choices);
    }
    weft_arena_release(&arena);
    return status;
}

/* An f32 gets the digits that were written, not those of the double that it widens to. */
static void add_bound(WeftJson *json, json_t *option, const char *key, WeftType type, double bound)
{
    if (!isfinite(bound))
        return;
    WeftText text = {0};
    weft_zeta_scalar_print(&text, type == WEFT_F32 ? type : WEFT_F64, (WeftScalar){.f = bound});
    json->failed |= text.failed;
    if (!text.failed)
        weft_json_add(json, option, key, json_real(weft_parse_double(text.data, NULL)));
    weft_text_release(&text);
}

static void add_attributes(WeftJson *json, json_t *option, const WeftZetaParam *param)
{
    const WeftZetaRange *length = &param->length;
    weft_json_add(json, option, "live", json_boolean(param->live));
    if (param->range.text)
        weft_json_add_text(json, option, "range", param->range.text);
    add_bound(json, option, "min", param->type, weft_param_bounds(param).low);
    add_bound(json, option, "max", param->type, weft_param_bounds(param).high);
    if (!length->text)
        return;
    weft_json_add_text(json, option, "length", length->text);
    weft_json_add(json, option, "min_length",
                  json_integer((json_int_t)WEFT_MIN(length->low.u, INT64_MAX)));
    if (length->high.u <= INT64_MAX)
        weft_json_add(json, option, "max_length", json_integer(length->high.i));
}

static WeftStatus describe_zeta(WeftJson *json, const char *path, WeftError *err)
{
    WeftZeta *zeta;
    WeftStatus status = weft_zeta_load(path, &zeta, err);
    if (status == WEFT_IO && weft_file_kind(path, NULL) == WEFT_FILE_MISSING)
        return weft_fail(err, WEFT_INVALID, "%s: no such file", path);
    if (status != WEFT_OK)
        return status;
    const WeftZetaSignature *signature = weft_zeta_signature(zeta);
    add_heading(json, json->root, signature->name, signature->is_filter ? "zeta" : "dispatch",
                signature->help);
    WeftArena arena = {0};
    json_t *inputs = weft_json_add(json, json->root, "inputs", json_array());
    json_t *options = weft_json_add(json, json->root, "options", json_array());
    for (size_t i = 0; i < signature->param_count; i++) {
        const WeftZetaParam *param = &signature->params[i];
        const char *fallback = param->defaults ? weft_zeta_default_text(&arena, param) : NULL;
        const WeftFilterOptionInfo info = {.name = param->name,
                                           .type = param->type_name,
                                           .default_text = fallback,
                                           .help = param->help};
        json->failed |= param->defaults && !fallback;
        if (param->kind == WEFT_PARAM_IMAGE)
            add_option(json, inputs, &info);
        else
            add_attributes(json, add_option(json, options, &info), param);
    }
    weft_arena_release(&arena);
    weft_zeta_destroy(zeta);
    return WEFT_OK;
}

static void render_indented(const char *lines, const char *indent, WeftText *text)
{
    while (*lines) {
        const size_t length = strcspn(lines, "\n");
        weft_text_printf(text, "%s%.*s\n", length ? indent : "", (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
}

static const char *section_title(const char *runs_in)
{
    static const char *const titles[][2] = {
        {"native", "Native filters, which are compiled together:"},
        {"graph", "\nNodes that only graphs have:"},
        {"input", "\nFormats of input that make their own frames, for -f:"},
    };
    for (size_t i = 0; i < WEFT_COUNT(titles); i++)
        if (strcmp(runs_in, titles[i][0]) == 0)
            return titles[i][1];
    return "\nFilters that libavfilter runs:";
}

static void render_list(const json_t *root, WeftText *text)
{
    const char *section = "";
    const json_t *node;
    size_t i;
    json_array_foreach (json_object_get(root, "nodes"), i, node) {
        const char *runs_in = weft_json_text(node, "runs_in"), *help = weft_json_text(node, "help");
        if (strcmp(runs_in, section) != 0)
            weft_text_printf(text, "%s\n", section_title(runs_in));
        section = runs_in;
        weft_text_printf(text, "  %-*s %.*s\n", strcmp(runs_in, "graph") == 0 ? 28 : 20,
                         weft_json_text(node, "name"), (int)strcspn(help, "\n"), help);
    }
}

static void render_options(const json_t *options, const char *heading, WeftText *text)
{
    const json_t *option;
    size_t i;
    json_array_foreach (options, i, option) {
        const char *alias = weft_json_text(option, "alias");
        const char *fallback = weft_json_text(option, "default");
        if (i == 0)
            weft_text_printf(text, "\n%s:\n", heading);
        weft_text_printf(text, "  %s%s%s: %s%s%s\n", weft_json_text(option, "name"),
                         alias ? ", " : "", alias ? alias : "", weft_json_text(option, "type"),
                         fallback ? " = " : "", fallback ? fallback : "");
        render_indented(weft_json_text(option, "help"), "      ", text);
        if (weft_json_text(option, "choices"))
            weft_text_printf(text, "      one of %s\n", weft_json_text(option, "choices"));
        if (weft_json_text(option, "length"))
            weft_text_printf(text, "      length: %s\n", weft_json_text(option, "length"));
        if (weft_json_text(option, "range"))
            weft_text_printf(text, "      range: %s\n", weft_json_text(option, "range"));
        else if (json_object_get(option, "min"))
            weft_text_printf(text, "      from %.10g to %.10g\n",
                             json_real_value(json_object_get(option, "min")),
                             json_real_value(json_object_get(option, "max")));
        if (json_is_true(json_object_get(option, "live")))
            weft_text_printf(text, "      live: it can change while running\n");
    }
}

static void render_filter(const json_t *root, WeftText *text)
{
    weft_text_printf(text, "%s (%s)\n", weft_json_text(root, "name"),
                     weft_json_text(root, "runs_in"));
    render_indented(weft_json_text(root, "help"), "  ", text);
    render_options(json_object_get(root, "inputs"), "Inputs", text);
    render_options(json_object_get(root, "options"),
                   strcmp(weft_json_text(root, "runs_in"), "graph") == 0
                       ? "Options"
                       : "Options, in their order",
                   text);
    if (weft_json_text(root, "source"))
        weft_text_printf(text, "\nIt is written in %s, which --source prints.\n",
                         weft_json_text(root, "source"));
}

WeftStatus weft_nodes_describe(const char *name, WeftStyle style, char **out, WeftError *err)
{
    *out = NULL;
    WeftJson json = weft_json_begin();
    WeftStatus status = WEFT_OK;
    if (!name)
        list_nodes(&json);
    else if (find_binder(name))
        describe_native(&json, find_binder(name));
    else if (weft_av_filter_summary(name))
        status = describe_libavfilter(&json, name, err);
    else if (find_graph_type(name).name)
        describe_graph_type(&json, find_graph_type(name));
    else if (strpbrk(name, "./\\") || weft_file_kind(name, NULL) == WEFT_FILE_REGULAR)
        status = describe_zeta(&json, name, err);
    else
        status = fail_unknown(name, err);
    if (status == WEFT_OK)
        return weft_json_finish(&json, style, name ? render_filter : render_list, out, err);
    json_decref(json.root);
    return status;
}

WeftStatus weft_nodes_source(const char *name, char **out, WeftError *err)
{
    *out = NULL;
    const WeftBinder *binder = find_binder(name);
    const WeftStdFile *file = binder ? source_of(binder) : weft_std_find(name);
    if (!file && binder)
        return weft_fail(err, WEFT_INVALID,
                         "'%s' has no source in Zeta: it is built into the planner", name);
    if (!file && weft_av_filter_summary(name))
        return weft_fail(err, WEFT_INVALID, "'%s' has no source in Zeta: libavfilter runs it",
                         name);
    if (!file && find_graph_type(name).name)
        return weft_fail(err, WEFT_INVALID, "'%s' has no source in Zeta: it is written in C", name);
    if (!file)
        return weft_filter_fail_unknown(name, err);
    WeftText text = {0};
    weft_text_append(&text, file->text, strlen(file->text));
    return weft_text_finish(&text, out, err);
}
