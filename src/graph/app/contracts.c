/* Asking each node for its contract, and holding its ports to it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "graph/app/checking.h"
#include "graph/app/context.h"

typedef struct Rule {
    WeftPortDesc desc;
    struct Rule *next;
} Rule;

typedef struct Contract {
    WeftContext context;
    WeftChecking *checking;
    WeftCheckedNode *node;
    Rule *rules, **end;
} Contract;

static const WeftPortDesc anything = {.tag = "*"};

static Contract *contract_of(WeftContext *context, const char *function)
{
    if (context->phase == WEFT_PHASE_CONTRACT)
        return (Contract *)context;
    weft_context_refuse_phase(context, function, NULL);
    return NULL;
}

static bool copy_desc(WeftContext *context, void *full, size_t size, const void *given,
                      const char *type_name)
{
    WeftError err;
    const WeftStatus status = weft_desc_copy(full, size, given, type_name, &err);
    if (status != WEFT_OK)
        weft_context_refuse(context, NULL, status, "%s", err.message);
    return status == WEFT_OK;
}

static const WeftPortDesc *find_rule(const Contract *contract, WeftPortKind kind, const char *tag)
{
    for (const Rule *rule = contract->rules; rule; rule = rule->next)
        if (rule->desc.kind == kind && strcmp(rule->desc.tag, tag) == 0)
            return &rule->desc;
    return NULL;
}

static const char *keep(WeftChecking *checking, const char *text)
{
    return text ? weft_check_need(checking,
                                  weft_arena_string(&checking->checked->arena, text, strlen(text)))
                : NULL;
}

void weft_context_declare(WeftContext *context, const WeftPortDesc *desc)
{
    Contract *contract = contract_of(context, __func__);
    WeftPortDesc full;
    if (!contract || !copy_desc(context, &full, sizeof full, desc, "WeftPortDesc"))
        return;
    if ((unsigned)full.kind >= WEFT_PORT_KINDS) {
        weft_context_refuse(context, NULL, WEFT_INVALID, "WeftPortDesc.kind is %d, which is none",
                            (int)full.kind);
        return;
    }
    WeftChecking *checking = contract->checking;
    full.tag = keep(checking, full.tag ? full.tag : "");
    full.type = keep(checking, full.type);
    full.same_as = keep(checking, full.same_as);
    Rule *rule = weft_check_need(checking, WEFT_NEW(&checking->checked->arena, Rule, 1));
    if (!rule || !full.tag)
        return;
    if (find_rule(contract, full.kind, full.tag))
        weft_context_refuse(context, NULL, WEFT_INVALID,
                            "its contract declares the %s tag \"%s\" twice",
                            weft_port_kind_name(full.kind), full.tag);
    rule->desc = full;
    *contract->end = rule;
    contract->end = &rule->next;
}

void weft_context_set_timing(WeftContext *context, const WeftTimingDesc *desc)
{
    Contract *contract = contract_of(context, __func__);
    WeftTimingDesc full;
    if (!contract || !copy_desc(context, &full, sizeof full, desc, "WeftTimingDesc"))
        return;
    if ((unsigned)full.inputs > WEFT_INPUTS_IMMEDIATE)
        weft_context_refuse(context, NULL, WEFT_INVALID,
                            "WeftTimingDesc.inputs is %d, which this release does not know",
                            (int)full.inputs);
    contract->node->timing = full;
}

void weft_context_prefer_handler(WeftContext *context, WeftHandlerKind kind)
{
    Contract *contract = contract_of(context, __func__);
    if (contract)
        contract->node->handler.kind = kind;
}

void weft_context_keep_spare(WeftContext *context, WeftPortKind kind)
{
    Contract *contract = contract_of(context, __func__);
    if (contract)
        contract->node->has_spare[kind] = true;
}

void weft_context_type_port(WeftContext *context, WeftPortKind kind, size_t port, const char *type)
{
    Contract *contract = contract_of(context, __func__);
    if (!contract)
        return;
    const WeftPortDesc rule = {.kind = kind, .tag = "*", .type = type};
    WeftArena *arena = &contract->checking->checked->arena;
    const WeftPortDesc *kept =
        weft_check_need(contract->checking, weft_arena_copy(arena, &rule, sizeof rule));
    if (kept)
        contract->node->rules[kind][port] = kept;
}

static void report_undeclared(const Contract *contract, WeftPortKind kind, const WeftLink *link)
{
    WeftText known = {0};
    for (const Rule *rule = contract->rules; rule; rule = rule->next)
        if (rule->desc.kind == kind)
            weft_text_printf(&known, "%s%s", known.size ? ", " : "",
                             rule->desc.tag[0] ? rule->desc.tag : "(no tag)");
    const char *noun = weft_port_kind_name(kind);
    WeftFaults *faults = contract->checking->faults;
    weft_faults_add(faults, link->place, "the node '%s' has no %s %s%s, for '%s'\nhint: %s%s",
                    contract->node->name, noun, link->tag[0] ? "tagged " : "without a tag",
                    link->tag, link->name, known.data ? "it has these: " : "it has none at all",
                    known.data ? known.data : "");
    faults->out_of_memory |= known.failed;
    weft_text_release(&known);
}

static void match_ports(const Contract *contract, WeftPortKind kind)
{
    const WeftCheckedNode *node = contract->node;
    const WeftLinks *links = &node->written->ports[kind];
    const WeftPortDesc *others = find_rule(contract, kind, "*");
    for (size_t i = 0; i < links->count; i++) {
        const WeftLink *link = &links->items[i];
        const WeftPortDesc *rule = find_rule(contract, kind, link->tag);
        if (!rule && !others)
            report_undeclared(contract, kind, link);
        else if (node->rules[kind][i] == &anything)
            node->rules[kind][i] = rule ? rule : others;
        if (rule && !rule->repeated && i > 0 && node->rules[kind][i - 1] == rule)
            weft_faults_add(contract->checking->faults, link->place,
                            "the node '%s' has only one %s %s%s, and '%s' is on it\n"
                            "hint: remove '%s', or give it a node of its own",
                            node->name, weft_port_kind_name(kind),
                            link->tag[0] ? "tagged " : "without a tag", link->tag,
                            links->items[weft_links_seek(links, link->tag, 0)].name, link->name);
    }
}

static void report_missing(const Contract *contract)
{
    const WeftBlueprintNode *written = contract->node->written;
    for (const Rule *rule = contract->rules; rule; rule = rule->next) {
        const char *tag = rule->desc.tag;
        if (rule->desc.optional || strcmp(tag, "*") == 0 ||
            weft_links_count(&written->ports[rule->desc.kind], tag))
            continue;
        weft_faults_add(contract->checking->faults, written->place,
                        "the node '%s' lacks its %s %s%s\nhint: add one, as in \"%s%sname\"",
                        contract->node->name, weft_port_kind_name(rule->desc.kind),
                        tag[0] ? "tagged " : "without a tag", tag, tag, tag[0] ? ":" : "");
    }
}

static void report_gaps(WeftFaults *faults, const WeftCheckedNode *node, WeftPortKind kind)
{
    const WeftLinks *links = &node->written->ports[kind];
    for (size_t i = 0; i < links->count; i++) {
        const WeftLink *link = &links->items[i];
        const bool follows = i > 0 && strcmp(link[-1].tag, link->tag) == 0;
        const uint32_t expected = follows ? link[-1].index + 1 : 0;
        if (link->index != expected)
            weft_faults_add(faults, link->place,
                            "the node '%s' has '%s' on the %s %s:%" PRIu32
                            ", but nothing on %s:%" PRIu32
                            "\nhint: number the ports of a tag from 0, with no gaps",
                            node->name, link->name, weft_port_kind_name(kind), link->tag,
                            link->index, link->tag, expected);
    }
}

static void run_contract(WeftChecking *checking, WeftCheckedNode *node)
{
    Contract contract = {.context = {.node = node,
                                     .options = node->options,
                                     .options_text = node->options_text,
                                     .log = &checking->desc->log},
                         .checking = checking,
                         .node = node,
                         .end = &contract.rules};
    WeftError err;
    weft_context_enter(&contract.context, WEFT_PHASE_CONTRACT, &err);
    WeftStatus status = node->type->desc.contract(&contract.context, &err);
    status = weft_context_leave(&contract.context, status, &err);
    if (status != WEFT_OK) {
        weft_faults_add_error(checking->faults, node->written->place, node->name, status, &err);
        return;
    }
    for (int kind = 0; kind < WEFT_PORT_KINDS; kind++)
        match_ports(&contract, kind);
    report_missing(&contract);
}

static void check_mux(WeftChecking *checking, WeftCheckedNode *node)
{
    const size_t count = node->written->ports[WEFT_INPUT].count;
    if (count < 2) {
        weft_faults_add(checking->faults, node->written->place,
                        "the node '%s' has the mux handler, but only %zu input%s\n"
                        "hint: its last input selects among the others",
                        node->name, count, count == 1 ? "" : "s");
        return;
    }
    static const WeftPortDesc control = {.tag = "*", .type = "int"};
    if (!node->rules[WEFT_INPUT][count - 1]->type)
        node->rules[WEFT_INPUT][count - 1] = &control;
}

/* As in MediaPipe, what the node states comes first, then the graph, and last the contract. */
static void choose_handler(WeftChecking *checking, WeftCheckedNode *node)
{
    const WeftHandler *of_graph = &checking->desc->blueprint->handler;
    if (node->written->handler.kind != WEFT_HANDLER_UNSTATED)
        node->handler = node->written->handler;
    else if (of_graph->kind != WEFT_HANDLER_UNSTATED)
        node->handler = *of_graph;
    else if (node->handler.kind == WEFT_HANDLER_UNSTATED)
        node->handler.kind = node->timing.inputs == WEFT_INPUTS_IMMEDIATE ? WEFT_HANDLER_IMMEDIATE
                                                                          : WEFT_HANDLER_DEFAULT;
    if (node->handler.kind == WEFT_HANDLER_MUX)
        check_mux(checking, node);
}

static void check_hosted(WeftFaults *faults, const WeftCheckedNode *node)
{
    const WeftBlueprintNode *written = node->written;
    if (!node->type->desc.process &&
        (written->ports[WEFT_INPUT].count || written->ports[WEFT_OUTPUT].count))
        weft_faults_add(faults, written->place,
                        "the node '%s' has streams, but its type has no 'process'\n"
                        "hint: set WeftNodeTypeDesc.process",
                        node->name);
    if (written->option_text)
        weft_faults_add(faults, written->place,
                        "the options of the node '%s' are not a JSON object\n"
                        "hint: only a filter takes options such as \"%s\"",
                        node->name, written->option_text);
}

static bool prepare(WeftChecking *checking, WeftCheckedNode *node)
{
    WeftArena *arena = &checking->checked->arena;
    for (int kind = 0; kind < WEFT_PORT_KINDS; kind++) {
        const size_t count = node->written->ports[kind].count;
        node->rules[kind] = weft_check_need(checking, WEFT_NEW(arena, const WeftPortDesc *, count));
        for (size_t i = 0; node->rules[kind] && i < count; i++)
            node->rules[kind][i] = &anything;
    }
    node->options = node->written->options ? node->written->options : checking->checked->no_options;
    node->options_text = "{}";
    if (json_object_size(node->options)) {
        char *text = weft_check_need(checking, weft_json_compact(node->options));
        node->options_text = keep(checking, text);
        free(text);
    }
    return !checking->faults->out_of_memory;
}

void weft_check_contracts(WeftChecking *checking)
{
    const WeftChecked *checked = checking->checked;
    for (size_t i = checking->from.nodes; i < checked->node_count; i++) {
        WeftCheckedNode *node = checked->nodes[i];
        if (!prepare(checking, node))
            return;
        for (int kind = 0; kind < WEFT_PORT_KINDS; kind++)
            report_gaps(checking->faults, node, kind);
        if (!node->type)
            continue;
        if (node->type->desc.contract)
            run_contract(checking, node);
        if (!node->type->is_media)
            check_hosted(checking->faults, node);
        choose_handler(checking, node);
    }
}
