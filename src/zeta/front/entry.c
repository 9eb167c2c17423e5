/* The entry function: its signature, and building it as a kernel or as a filter. */
#include "zeta/front/notes.h"
#include "zeta/ir/passes.h"

enum { MAX_OPTION_LEAVES = 4096 };

typedef struct Parameter {
    const Node *node;
    const Type *type;
    Value fallback;       /* Of no type if there is no default. */
    WeftZetaParam marked; /* What its attributes say. */
} Parameter;

typedef struct Entry {
    Parameter *params;
    WeftZeta *zeta; /* Being checked. */
    const WeftZetaArg *args;
    WeftZetaImage *image;
    WeftIr **ir;
    WeftInspection *inspection; /* Of a buffer kernel. */
} Entry;

static const Type *parameter_type(Elab *e, const Node *node, Value fallback)
{
    const Type *type = weft_elab_declared_type(e, node->b);
    if (node->a->kind != NODE_BINDING)
        return weft_elab_error(e, node->a,
                               "a parameter of the entry needs a plain name\ntake it apart with "
                               "'let' inside the function")
            .type;
    if (!type && !fallback.type)
        return weft_elab_error(e, node,
                               "the entry's parameter '%s' needs a type\nonly helpers may leave "
                               "types out; write '%s: f32', for example",
                               node->a->name, node->a->name)
            .type;
    if (!type)
        type = weft_elab_settle_type(e, node, fallback.type, false);
    if (type->kind == TYPE_SLICE) {
        Type *vec = memcpy(NEW(e, Type, 1), type, sizeof *type);
        vec->kind = TYPE_VEC;
        return vec->item->has_image ? weft_elab_array_type(e, node, vec, 1) : vec;
    }
    const Type *element = type;
    while (element->kind == TYPE_ARRAY)
        element = element->item;
    if (failed(type) || type->kind == TYPE_VEC || type->kind == TYPE_IMAGE ||
        (element->kind == TYPE_SCALAR && type->leaves <= MAX_OPTION_LEAVES))
        return type;
    return weft_elab_error(e, node,
                           "the entry cannot take %s\nit takes numbers, bools, arrays of up to %d "
                           "of them, Vecs and images",
                           weft_elab_type_name(e, type), MAX_OPTION_LEAVES)
        .type;
}

static void read_workgroup(Elab *e, const Node *attribute)
{
    uint32_t *workgroup = e->ir->workgroup;
    workgroup[0] = workgroup[1] = attribute || e->is_filter ? 1 : 32;
    if (!attribute)
        return;
    if (e->is_filter || attribute->count < 1 || attribute->count > 3) {
        weft_elab_error(e, attribute, "%s",
                        e->is_filter
                            ? "an image filter has no workgroup\nremove the attribute"
                            : "a workgroup has one to three sides\nwrite #[workgroup(x, y, z)]");
        return;
    }
    uint32_t *next = workgroup;
    for (const Node *node = attribute->list; node; node = node->next, next++) {
        int64_t side;
        if (weft_elab_known_integer(e, node, weft_elab_expression(e, node), "a workgroup's side", 1,
                                    MAX_WORKGROUP, &side))
            *next = (uint32_t)side;
    }
    const uint32_t total = workgroup[0] * workgroup[1] * workgroup[2];
    if (total > MAX_WORKGROUP)
        weft_elab_error(e, attribute, "this workgroup has %u invocations\nthe limit is %d",
                        (unsigned)total, MAX_WORKGROUP);
}

static bool is_writable(const Node *param)
{
    const Node *marked = param->b && param->b->kind == NODE_BORROW ? param->b : param->a;
    return marked->flags & FLAG_MUTABLE;
}

static void read_parameters(Elab *e, Entry *entry)
{
    const Node *function = e->zeta->entry->node;
    Isolation isolation;
    weft_elab_isolate(e, &isolation, e->zeta->entry);
    Parameter *param = entry->params = NEW(e, Parameter, function->count);
    for (const Node *node = function->list; node; node = node->next, param++) {
        param->node = node;
        if (node->c)
            param->fallback = weft_elab_constant_item(e, node);
        param->type = parameter_type(e, node, param->fallback);
        if (node->c)
            param->fallback = weft_elab_coerce(e, node->c, param->fallback, param->type);
        param->marked.writable = param->type->kind == TYPE_VEC && is_writable(node);
        weft_elab_read_attributes(e, node, param->type, param->fallback, &param->marked);
        e->is_filter = e->is_filter || param->type->kind == TYPE_IMAGE;
        for (const Parameter *other = entry->params; other < param; other++)
            if (!failed(param->type) && !failed(other->type) &&
                same(other->node->a->name, node->a->name))
                weft_elab_error(e, node->a, "two parameters are named '%s'\nrename one of them",
                                node->a->name);
    }
    const Type *result = weft_elab_declared_type(e, function->b);
    e->is_filter = e->is_filter || (result && result->kind == TYPE_IMAGE);
    read_workgroup(e, function->c);
    for (uint32_t i = 0; e->is_filter && i < function->count; i++)
        if (entry->params[i].type->kind == TYPE_VEC && is_writable(entry->params[i].node))
            weft_elab_error(e, entry->params[i].node, "a filter can only read a Vec\nremove 'mut'");
    weft_elab_rejoin(e, &isolation);
}

static Place buffer(Elab *e, const Node *param, const Type *type, bool writable)
{
    const char *name = param->a->name ? param->a->name : "_";
    return (Place){.storage = weft_elab_array(e, name, type, WEFT_ARRAY_BUFFER, writable),
                   .type = type,
                   .borrowed = true};
}

static Value call_entry(Elab *e, const Entry *entry,
                        Place (*supply)(Elab *e, const Entry *entry, uint32_t index))
{
    const Item *item = e->zeta->entry;
    const Node *function = item->node;
    Argument *args = NEW(e, Argument, function->count);
    for (uint32_t i = 0; i < function->count; i++)
        args[i] = (Argument){entry->params[i].node,
                             failed(entry->params[i].type) ? nowhere(e) : supply(e, entry, i)};
    const Value value = weft_elab_invoke(e, function, &(Callable){.node = function, .item = item},
                                         args, function->count);
    const Node *at = function->b ? function->b : function;
    if (e->is_filter && value.type->kind != TYPE_IMAGE && value.type->kind != TYPE_ERROR)
        return weft_elab_error(e, at,
                               "an image filter must return an image\nend it with image(size, |p| "
                               "...) or .map(|v| ...), and no ';'");
    if (!e->is_filter && function->b && value.type->leaves > 0)
        return weft_elab_error(
            e, at,
            "a buffer kernel cannot return a value\nwrite the results to a 'mut' "
            "Vec");
    return value;
}

static Place supply_unknown(Elab *e, const Entry *entry, uint32_t index)
{
    const Parameter *param = &entry->params[index];
    if (param->type->kind == TYPE_VEC)
        return buffer(e, param->node, param->type, is_writable(param->node));
    return weft_elab_temporary(e, weft_elab_unknown(e, param->type));
}

/* A parameter without a type is in error from the start, which silences all that depends on it. */
static void check_uncalled(Elab *e, const Item *item, const Item *owner)
{
    const Node *function = item->node;
    Isolation isolation;
    weft_elab_isolate(e, &isolation, item);
    e->dead = true;
    e->constant = false;
    Argument *args = NEW(e, Argument, function->count), *next = args;
    for (const Node *param = function->list; param; param = param->next, next++) {
        const Type *type = weft_elab_declared_type(e, param->b);
        if (!type && owner && param->a->name && same(param->a->name, "self"))
            type = weft_elab_item_type(e, param, owner);
        *next = (Argument){param, nowhere(e)};
        if (type && type->kind == TYPE_VEC)
            next->place = buffer(e, param, type, true);
        else if (type && type->kind != TYPE_SLICE && type->leaves <= MAX_OPTION_LEAVES)
            next->place = weft_elab_declare(e, param, param->a->name, weft_elab_unknown(e, type),
                                            is_writable(param));
        /* Whether it is a static, which atomics need, is the caller's business. */
        if (type && type->kind == TYPE_ARRAY && !type->has_image)
            next->place = (Place){
                .storage = weft_elab_array(e, param->a->name, type, WEFT_ARRAY_SHARED, true),
                .type = type};
        next->place.borrowed = !failed(next->place.type) && param->a->kind == NODE_BINDING;
    }
    weft_elab_invoke(e, function, &(Callable){.node = function, .item = item}, args,
                     function->count);
    weft_elab_rejoin(e, &isolation);
}

static void check_item(Elab *e, const Item *item)
{
    const Node *node = item->node;
    e->node = node;
    weft_elab_charge(e, item->owner ? item->module->search_cost : 0);
    const Item *owner = item->owner ? weft_module_find(item->module, NULL, item->owner) : NULL;
    if (item->owner && (!owner || owner->node->kind != NODE_STRUCT))
        weft_elab_error(e, node,
                        "'%s' is in an 'impl' of '%s', which is no struct\ndeclare 'struct %s'",
                        node->name, item->owner, item->owner);
    else if (node->kind == NODE_USE || e->items[item->id].progress == ITEM_DONE)
        return;
    else if (node->kind == NODE_FUNCTION)
        check_uncalled(e, item, owner);
    else if (node->kind == NODE_STRUCT || node->kind == NODE_ALIAS)
        weft_elab_item_type(e, node, item);
    else
        weft_elab_item(e, node, item);
}

static void walk_to_check(Elab *e, void *user)
{
    Entry *entry = user;
    read_parameters(e, entry);
    e->dead = true;
    call_entry(e, entry, supply_unknown);
    e->uncalled = true;
    for (uint32_t i = 0; i < e->zeta->module_count; i++)
        for (const Item *item = e->zeta->modules[i]->items; item; item = item->next)
            check_item(e, item);
}

static void *keep(Elab *e, const Entry *entry, const void *data, size_t size)
{
    void *copy = weft_arena_copy(&entry->zeta->arena, data, size);
    if (!copy)
        weft_run_abandon(&e->run, WEFT_NO_MEMORY);
    return copy;
}

static WeftZetaRange keep_range(Elab *e, const Entry *entry, WeftZetaRange range)
{
    range.text = range.text ? keep(e, entry, range.text, strlen(range.text) + 1) : NULL;
    return range;
}

static WeftZetaParam describe(Elab *e, const Entry *entry, const Parameter *param)
{
    const Type *type = param->type;
    const Node *node = param->node;
    const bool is_colour = node->b && node->b->kind == NODE_NAME && same(node->b->name, "Colour") &&
                           type->scalar == WEFT_F32 && type->leaves == 4;
    const char *type_name = is_colour ? "Colour" : weft_elab_type_name(e, type);
    WeftZetaParam result = {.name = node->a->name,
                            .type_name = keep(e, entry, type_name, strlen(type_name) + 1),
                            .help = node->doc ? node->doc : "",
                            .kind = is_colour ? WEFT_PARAM_COLOUR : WEFT_PARAM_VALUE,
                            .type = type->scalar,
                            .count = type->leaves,
                            .range = keep_range(e, entry, param->marked.range),
                            .length = keep_range(e, entry, param->marked.length),
                            .live = param->marked.live};
    if (type->kind == TYPE_IMAGE) {
        result.kind = WEFT_PARAM_IMAGE;
        result.image = type->image;
        result.type = WEFT_F32;
        result.count = 0;
    } else if (type->kind == TYPE_VEC) {
        result.kind = WEFT_PARAM_VEC;
        result.type = weft_elab_unit_of(type);
        result.count = type->item->size / weft_type_info(result.type)->size;
        result.writable = is_writable(node);
        result.is_mixed = type->item->scalar == WEFT_VOID;
    } else if (param->fallback.type) {
        WeftScalar *defaults = NEW(e, WeftScalar, type->leaves);
        for (uint32_t i = 0; i < type->leaves; i++)
            weft_ir_constant(e->ir, param->fallback.leaves[i], &defaults[i]);
        result.defaults = keep(e, entry, defaults, type->leaves * sizeof *defaults);
    }
    return result;
}

static void write_signature(Elab *e, void *user)
{
    const Entry *entry = user;
    const Node *function = e->zeta->entry->node;
    WeftZetaParam *params = NEW(e, WeftZetaParam, function->count + 1);
    for (uint32_t i = 0; i < function->count; i++)
        params[i] = describe(e, entry, &entry->params[i]);
    entry->zeta->signature = (WeftZetaSignature){
        .name = function->name,
        .help = function->doc ? function->doc : "",
        .is_filter = e->is_filter,
        .on_alpha = function->flags & FLAG_ALPHA,
        .params = keep(e, entry, params, (function->count + 1) * sizeof *params),
        .param_count = function->count};
}

WeftStatus weft_zeta_check(WeftZeta *zeta, WeftError *err)
{
    return weft_elab_run(zeta, NULL, walk_to_check, write_signature, &(Entry){.zeta = zeta}, err);
}

static Place supply_to_kernel(Elab *e, const Entry *entry, uint32_t index)
{
    const Parameter *param = &entry->params[index];
    const Type *type = param->type;
    if (type->kind == TYPE_VEC)
        return buffer(e, param->node, type, is_writable(param->node));
    const Value value = weft_elab_value(e, type);
    for (uint32_t i = 0; i < type->leaves; i++) {
        const char *name = param->node->a->name;
        if (type->kind == TYPE_ARRAY)
            name = weft_run_printf(&e->run, "%s_%u", name, (unsigned)i);
        const uint32_t ref = weft_ir_add_param(e->ir, name, type->scalar);
        value.leaves[i] = weft_ir_append(
            e->ir, (WeftInst){.op = WEFT_OP_PARAM, .type = type->scalar, .ref = ref});
    }
    return weft_elab_temporary(e, value);
}

static void walk_kernel(Elab *e, void *user)
{
    Entry *entry = user;
    weft_elab_start_notes(e, entry->inspection);
    read_parameters(e, entry);
    call_entry(e, entry, supply_to_kernel);
}

static void check_barriers(Elab *e)
{
    const WeftIr *ir = e->ir;
    bool *varies = weft_run_alloc(&e->run, ir->inst_count, sizeof *varies);
    weft_elab_check_status(e, weft_ir_divergence(ir, varies, &e->error_text), &e->error_text);
    for (size_t i = 0; i < ir->inst_count; i++) {
        if (ir->insts[i].op != WEFT_OP_BARRIER || !varies[i])
            continue;
        const Barrier *barrier = e->barriers;
        for (; barrier->next && ir_line(barrier->node->span) != ir->insts[i].line;
             barrier = barrier->next)
            weft_elab_charge(e, 1);
        weft_elab_error(e, barrier->node,
                        "only some invocations of a group may reach this barrier\nmove it out of "
                        "any branch or loop, and ahead of any 'return', that depends on the "
                        "invocation");
    }
}

static void finish_kernel(Elab *e, void *user)
{
    const Entry *entry = user;
    if (e->notes)
        weft_sheet_record_kernel(e, &e->ir);
    weft_elab_check_status(e, weft_ir_optimise(&e->ir, NULL, &e->error_text), &e->error_text);
    if (e->barriers)
        check_barriers(e);
    if (e->run.error_count > 0)
        return;
    *entry->ir = e->ir;
    e->ir = NULL;
}

WeftStatus weft_zeta_build_kernel(const WeftZeta *zeta, WeftIr **out, WeftError *err)
{
    *out = NULL;
    if (zeta->signature.is_filter)
        return weft_fail(err, WEFT_INVALID, "%s: '%s' is an image filter, not a buffer kernel",
                         zeta->modules[0]->source.path, zeta->signature.name);
    return weft_elab_run(zeta, NULL, walk_kernel, finish_kernel, &(Entry){.ir = out}, err);
}

WeftStatus weft_zeta_inspect_kernel(const WeftZeta *zeta, WeftInspection *inspection, WeftIr **out,
                                    WeftError *err)
{
    *out = NULL;
    return weft_elab_run(zeta, NULL, walk_kernel, finish_kernel,
                         &(Entry){.ir = out, .inspection = inspection}, err);
}

static Place supply_to_filter(Elab *e, const Entry *entry, uint32_t index)
{
    const Parameter *param = &entry->params[index];
    const WeftZetaArg *arg = &entry->args[index];
    if (arg->source) {
        const Place table = {.storage =
                                 weft_elab_live_table(e, param->node->a->name, param->type, arg),
                             .type = param->type,
                             .borrowed = true};
        return is_writable(param->node)
                   ? weft_elab_temporary(e, weft_elab_load(e, param->node, table))
                   : table;
    }
    if (param->type->kind == TYPE_VEC)
        return (Place){.storage = weft_elab_table(e, param->node->a->name, param->type, arg->table,
                                                  arg->table_size),
                       .type = param->type,
                       .borrowed = true};
    if (param->type->kind != TYPE_IMAGE) {
        const Value value = arg->values ? weft_elab_value(e, param->type) : param->fallback;
        for (uint32_t i = 0; arg->values && i < param->type->leaves; i++)
            value.leaves[i] = arg->uniforms
                                  ? weft_stage_uniform(e->ir, e->pipeline, arg->uniforms[i])
                                  : weft_ir_scalar(e->ir, param->type->scalar, arg->values[i]);
        return weft_elab_temporary(e, value);
    }
    Image image = {.base = arg->image};
    for (uint32_t i = 0; i < WEFT_COUNT(image.sizes); i++) {
        const WeftStage *stage = &e->pipeline->stages[image.base.planes[i].channel.stage];
        image.sizes[i][0] = stage->width;
        image.sizes[i][1] = stage->height;
    }
    const Value value = weft_elab_image_value(e, &image);
    if (!e->first_input)
        e->first_input = weft_elab_image_of(e, value.leaves[0]);
    return weft_elab_temporary(e, value);
}

static void walk_filter(Elab *e, void *user)
{
    Entry *entry = user;
    weft_elab_start_notes(e, e->pipeline->inspection);
    read_parameters(e, entry);
    e->args = entry->args;
    const Value value = call_entry(e, entry, supply_to_filter);
    if (!failed(value.type) && !e->dead && !weft_elab_image_of(e, value.leaves[0])->unbuilt) {
        *entry->image = weft_elab_image_of(e, value.leaves[0])->base;
        weft_elab_check_previous(e, weft_elab_image_of(e, value.leaves[0]));
        weft_elab_finish_filter_notes(e, value);
    } else if (e->run.error_count == 0) {
        weft_elab_error(e, e->zeta->entry->node,
                        "this filter never returns an image\nlet its loops end");
    }
}

static WeftStatus check_argument(const char *path, const WeftZetaParam *param,
                                 const WeftZetaArg *arg, WeftError *err)
{
    if (param->kind == WEFT_PARAM_IMAGE)
        return arg->image.kind == param->image
                   ? WEFT_OK
                   : weft_fail(err, WEFT_INVALID, "%s: the input '%s' must be given a %s", path,
                               param->name, param->type_name);
    if (param->kind == WEFT_PARAM_VEC && arg->table) {
        const size_t item = (size_t)param->count * weft_type_info(param->type)->size;
        return arg->table_size > 0 && arg->table_size % item == 0 &&
                       arg->table_size <= WEFT_ZETA_MAX_TABLE
                   ? WEFT_OK
                   : weft_fail(err, WEFT_INVALID,
                               "%s: the option '%s' is %s, which takes one or more items of %zu "
                               "bytes, up to %d bytes in all; it is given %zu",
                               path, param->name, param->type_name, item, WEFT_ZETA_MAX_TABLE,
                               arg->table_size);
    }
    if (!arg->values && !param->defaults)
        return weft_fail(err, WEFT_INVALID, "%s: the option '%s' has no default, and must be given",
                         path, param->name);
    if (arg->values && arg->value_count != param->count)
        return weft_fail(err, WEFT_INVALID, "%s: the option '%s' is %s, but is given %zu values",
                         path, param->name, param->type_name, arg->value_count);
    return WEFT_OK;
}

WeftStatus weft_zeta_build_filter(const WeftZeta *zeta, const WeftZetaArg *args,
                                  WeftPipeline *pipeline, WeftZetaImage *out, WeftError *err)
{
    const WeftZetaSignature *signature = &zeta->signature;
    const char *path = zeta->modules[0]->source.path;
    if (!signature->is_filter)
        return weft_fail(err, WEFT_INVALID, "%s: '%s' is a buffer kernel, not an image filter",
                         path, signature->name);
    for (size_t i = 0; i < signature->param_count; i++) {
        const WeftStatus status = check_argument(path, &signature->params[i], &args[i], err);
        if (status != WEFT_OK)
            return status;
    }
    WeftZetaImage image;
    const WeftStatus status = weft_elab_run(zeta, pipeline, walk_filter, NULL,
                                            &(Entry){.args = args, .image = &image}, err);
    if (status == WEFT_OK)
        *out = image;
    return status;
}
