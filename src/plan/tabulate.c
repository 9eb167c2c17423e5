/* Replaces costly functions of one small integer, or of x, with tables. A table holds what the
 * interpreter would compute, so no value changes.
 *
 * A node's tables are constants. A function that also needs a parameter or a statistic waits until
 * the pass is written, whose kernel then fills the table before its loops. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plan/evaluate.h"
#include "plan/nodes.h"
#include "zeta/ir/builder.h"
#include "zeta/ir/ops.h"

enum {
    MAX_CODES = 4096,
    MAX_COLUMNS = 1 << 16,
    MAX_CURVE_CODES = 1024,
    BYTE_CODES = 256,    /* Up to here a device can look up with permutes. */
    MAX_STEPS = 1 << 23, /* Spent on one node, so that planning stays quick. */
};

/* Costs are vector operations on 32-bit lanes. */
static const double COLUMN_COST = 1.5, PERMUTE_COST = 12, GATHER_COST = 28, DIVISION_COST = 8;

typedef struct Facts {
    WeftValue root; /* The one integer that it is a function of, which may be itself; or 0. */
    WeftValue seen; /* The value whose cone last took it in. */
    uint32_t uses;
    bool escapes;  /* Something that is no function of the root uses it. */
    bool is_fixed; /* A constant, or in a kernel anything from outside its loops. */
    bool is_pinned;
    bool is_looked_up;
    uint32_t array; /* Its table in a kernel. */
    bool is_copy;   /* Its table turned out to hold the root plus a constant. */
    void *table;    /* Its value for each of the root's. */
} Facts;

typedef struct Tabulator {
    const WeftIr *body;
    const WeftNodes *nodes; /* NULL if the tables are filled as the pass runs. */
    bool finds_curves;      /* Then `body` is still a node's, and is left as it is. */
    const WeftInterval *ranges;
    Facts *facts;
    WeftValue *cone; /* What one value is computed from, in falling order. */
    WeftScalar *scalars;
    WeftArena arena;
    size_t steps;
} Tabulator;

static bool is_column(const WeftInst *inst)
{
    return inst->op == WEFT_OP_EACH || (inst->op == WEFT_OP_COORD && inst->ref == 0);
}

/* Whether it reads what an earlier pass, or the frame, holds. */
static bool reads_frame(const WeftIr *body, const WeftInst *inst)
{
    return inst->op == WEFT_OP_READ ||
           (inst->op == WEFT_OP_LOAD && body->arrays[inst->ref].kind == WEFT_ARRAY_BUFFER);
}

static bool is_function(const Tabulator *t, const WeftInst *inst)
{
    const WeftValue root = t->facts[inst->args[0]].root;
    if (reads_frame(t->body, inst))
        return !t->nodes && weft_inst_is_pure(t->body, inst) && root &&
               !is_column(&t->body->insts[root]);
    return weft_op_info(inst->op)->op_class == WEFT_CLASS_ARITHMETIC ||
           (inst->op == WEFT_OP_LOAD && t->body->arrays[inst->ref].kind == WEFT_ARRAY_CONSTANT);
}

static uint32_t entries_of(const Tabulator *t, WeftValue root)
{
    return (uint32_t)(t->ranges[root].high - t->ranges[root].low) + 1;
}

static WeftValue root_of(const Tabulator *t, WeftValue value, bool varies)
{
    const WeftInst *inst = &t->body->insts[value];
    WeftValue root = 0;
    bool is_shared = is_function(t, inst);
    for (int i = 0; i < 3 && is_shared && inst->args[i]; i++) {
        if (t->facts[inst->args[i]].is_fixed)
            continue;
        const WeftValue own = t->facts[inst->args[i]].root;
        is_shared = own && (!root || root == own);
        root = own;
    }
    if (is_shared && root)
        return root;
    const WeftInterval range = t->ranges[value];
    const bool is_code = weft_type_info(inst->type)->is_integer && inst->op != WEFT_OP_VAR &&
                         varies && range.low > -MAX_CODES && range.high < INT32_MAX &&
                         range.low <= range.high && range.high - range.low < MAX_CODES;
    return is_code || (is_column(inst) && range.low <= range.high &&
                       range.high - range.low <= MAX_COLUMNS)
               ? value
               : 0;
}

/* A value varies along a row if its entry of `bits` has `along_x`. */
static void find_roots(Tabulator *t, const uint8_t *bits, unsigned along_x)
{
    int depth = 0;
    for (WeftValue v = 1; v < t->body->inst_count; v++) {
        const WeftInst *inst = &t->body->insts[v];
        t->facts[v].root = root_of(t, v, bits[v] & along_x);
        depth += weft_op_has(inst->op, WEFT_TRAIT_OPENS) - (inst->op == WEFT_OP_END);
        t->facts[v].is_fixed =
            inst->op == WEFT_OP_CONST || (!t->nodes && depth == 0 && inst->op != WEFT_OP_COORD);
        for (int i = 0; i < 3 && inst->args[i]; i++) {
            Facts *operand = &t->facts[inst->args[i]];
            t->facts[v].is_fixed &= operand->is_fixed || !t->finds_curves;
            operand->uses++;
            operand->escapes |= operand->root != t->facts[v].root;
        }
        /* The pass folds such a column into the taps, for which it must stay arithmetic. */
        if (t->nodes && inst->op == WEFT_OP_READ &&
            t->nodes->items[inst->ref].stage.kind == WEFT_STAGE_TAPS)
            t->facts[inst->args[0]].is_pinned = true;
    }
    for (WeftValue v = (WeftValue)t->body->inst_count; v-- > 1;) {
        for (int i = 0; i < 3 && t->facts[v].is_pinned; i++)
            t->facts[t->body->insts[v].args[i]].is_pinned = true;
    }
}

/* Fills `cone` with the values between the root and `value`, and returns how many there are. It
 * stops at those that have tables if `to_tables` is set. */
static size_t find_cone(Tabulator *t, WeftValue value, bool to_tables)
{
    const WeftValue root = t->facts[value].root;
    size_t count = 0;
    t->steps += value - root;
    t->facts[value].seen = value;
    for (WeftValue v = value; v > root; v--) {
        if (t->facts[v].seen != value)
            continue;
        t->facts[v].seen = 0;
        if (t->facts[v].root != root || (to_tables && t->facts[v].is_looked_up))
            continue;
        t->cone[count++] = v;
        for (int i = 0; i < 3; i++)
            t->facts[t->body->insts[v].args[i]].seen = value;
    }
    return count;
}

/* The narrowest type that holds the value. */
static WeftType table_type(const Tabulator *t, WeftValue value)
{
    const WeftType type = t->body->insts[value].type;
    const WeftInterval range = t->ranges[value];
    const bool is_wide = weft_type_info(type)->is_integer && weft_type_info(type)->size > 1;
    const bool is_code = !is_column(&t->body->insts[t->facts[value].root]);
    return is_wide && is_code && range.low >= 0 && range.high <= UINT8_MAX ? WEFT_U8 : type;
}

static double lookup_cost(WeftType type, uint32_t entries)
{
    const uint32_t size = weft_type_info(type)->size;
    return entries <= BYTE_CODES && size <= 2 ? PERMUTE_COST * size : GATHER_COST;
}

static double table_cost(const Tabulator *t, WeftValue value)
{
    const WeftValue root = t->facts[value].root;
    const WeftType type = t->body->insts[value].type;
    if (t->finds_curves)
        return is_column(&t->body->insts[root]) || entries_of(t, root) > MAX_CURVE_CODES ||
                       type == WEFT_BOOL || weft_type_info(type)->size > 4
                   ? INFINITY
                   : PERMUTE_COST;
    return is_column(&t->body->insts[root])
               ? COLUMN_COST
               : lookup_cost(table_type(t, value), entries_of(t, root));
}

static bool divides(const WeftIr *body, const WeftInst *inst)
{
    WeftScalar by;
    if (inst->op != WEFT_OP_DIV && inst->op != WEFT_OP_REM)
        return inst->op == WEFT_OP_SQRT;
    return weft_type_info(inst->type)->is_float || !weft_ir_constant(body, inst->args[1], &by) ||
           (by.u & (by.u - 1));
}

static double inst_cost(const WeftIr *body, const WeftInst *inst)
{
    if (inst->op == WEFT_OP_ASSUME || inst->op == WEFT_OP_BITCAST)
        return 0;
    if (reads_frame(body, inst))
        return GATHER_COST;
    if (inst->op == WEFT_OP_LOAD)
        return lookup_cost(inst->type, body->arrays[inst->ref].length);
    /* Devices divide a code by a constant with two multiplications. */
    if (inst->op == WEFT_OP_DIV && inst->type == WEFT_F32 &&
        body->insts[inst->args[0]].op == WEFT_OP_CAST &&
        weft_ir_constant(body, inst->args[1], NULL))
        return 2;
    const int size = WEFT_MAX(weft_type_info(inst->type)->size,
                              weft_type_info(body->insts[inst->args[0]].type)->size);
    return (divides(body, inst) ? DIVISION_COST : 1) * size / 4;
}

/* Linear integer arithmetic on x is left alone: devices make wide loads and constants of it. */
static bool is_worth_a_table(Tabulator *t, WeftValue value)
{
    const WeftValue root = t->facts[value].root;
    const size_t count = find_cone(t, value, true);
    bool is_plain = is_column(&t->body->insts[root]);
    bool is_new = t->nodes != NULL; /* A kernel's nodes have had their turn. */
    double cost = 0;
    for (size_t i = 0; i < count; i++) {
        const WeftInst *inst = &t->body->insts[t->cone[i]];
        cost += inst_cost(t->body, inst);
        is_new |= reads_frame(t->body, inst);
        for (int k = 0; k < 3 && inst->args[k]; k++)
            is_new |=
                t->facts[inst->args[k]].is_fixed && !weft_ir_constant(t->body, inst->args[k], NULL);
        is_plain &= !weft_type_info(inst->type)->is_float && !divides(t->body, inst) &&
                    (inst->op != WEFT_OP_LOAD || count == 1) &&
                    (inst->op != WEFT_OP_MUL || !t->facts[inst->args[0]].root ||
                     !t->facts[inst->args[1]].root);
    }
    return is_new && !is_plain && cost > table_cost(t, value);
}

/* Where a few cheap steps lead from a value that others use too, one table there serves all. */
static WeftValue best_cut(const Tabulator *t, WeftValue value)
{
    double saved = 0;
    for (WeftValue v = value; v != t->facts[value].root;) {
        const WeftInst *inst = &t->body->insts[v];
        saved += inst_cost(t->body, inst);
        WeftValue operand = 0;
        for (int i = 0; i < 3 && inst->args[i]; i++) {
            if (t->facts[inst->args[i]].is_fixed)
                continue;
            if (operand && operand != inst->args[i])
                return value;
            operand = inst->args[i];
        }
        v = operand;
        if (saved >= table_cost(t, value) / 2 || v == t->facts[value].root)
            break;
        if (t->facts[v].uses > 1 && table_cost(t, v) <= table_cost(t, value))
            return v;
    }
    return value;
}

/* False when memory runs out. */
static bool fill_table(Tabulator *t, WeftValue value)
{
    const WeftValue root = t->facts[value].root;
    const uint32_t entries = entries_of(t, root);
    const size_t count = find_cone(t, value, false);
    t->facts[value].is_looked_up = !t->nodes;
    if (!t->nodes || t->steps + count * entries > MAX_STEPS)
        return true;
    t->steps += count * entries;
    const WeftType type = table_type(t, value);
    void *table = weft_arena_alloc(&t->arena, entries, weft_type_info(type)->size);
    for (uint32_t entry = 0; table && entry < entries; entry++) {
        t->scalars[root].i = (int64_t)t->ranges[root].low + entry;
        for (size_t i = count; i-- > 0;)
            t->scalars[t->cone[i]] = weft_inst_evaluate(t->body, t->cone[i], t->scalars);
        weft_scalar_store(type, table, entry, t->scalars[value]);
    }
    t->facts[value].table = table;
    t->facts[value].is_looked_up = true;
    return table != NULL;
}

/* A code that goes to a float and back often comes out as it went in. False when memory runs out.
 */
static bool find_copy(Tabulator *t, WeftValue value)
{
    Facts *facts = &t->facts[value];
    const WeftInst *inst = &t->body->insts[value];
    if (!t->nodes || inst->op != WEFT_OP_CAST || !weft_type_info(inst->type)->is_integer ||
        !weft_type_info(t->body->insts[inst->args[0]].type)->is_float)
        return true;
    if (!fill_table(t, value))
        return false;
    const WeftType type = table_type(t, value);
    const uint64_t first = facts->table ? weft_scalar_load(type, facts->table, 0).u : UINT64_MAX;
    facts->is_copy = first < MAX_CODES;
    for (uint32_t i = 1; facts->is_copy && i < entries_of(t, facts->root); i++)
        facts->is_copy = weft_scalar_load(type, facts->table, i).u == first + i;
    facts->is_looked_up = facts->is_copy;
    return true;
}

static bool look_up(const WeftCopy *copy, WeftValue value)
{
    const Tabulator *t = copy->user;
    const Facts *facts = &t->facts[value];
    if (!facts->is_looked_up)
        return false;
    const WeftInterval range = t->ranges[facts->root];
    WeftValue index = weft_ir_cast(copy->to, WEFT_I32, copy->map[facts->root]);
    index = weft_body_with(copy->to, WEFT_OP_SUB, index, range.low);
    const WeftType type = table_type(t, value);
    WeftValue entry;
    if (facts->is_copy) {
        const double first = (double)weft_scalar_load(type, facts->table, 0).i;
        entry = weft_body_with(copy->to, WEFT_OP_ADD, index, first);
    } else if (!t->nodes) {
        entry = weft_ir_append(copy->to, (WeftInst){.op = WEFT_OP_LOAD,
                                                    .type = type,
                                                    .args = {index},
                                                    .ref = facts->array,
                                                    .flags = WEFT_INST_IN_RANGE});
    } else {
        entry = weft_body_lookup(copy->to, "table", type, facts->table, entries_of(t, facts->root),
                                 index);
    }
    copy->map[value] = weft_ir_cast(copy->to, copy->from->insts[value].type, entry);
    return true;
}

/* False when memory runs out. */
static bool choose_tables(Tabulator *t, bool *has_any)
{
    for (WeftValue v = 1; v < t->body->inst_count && t->steps < MAX_STEPS; v++) {
        const Facts *facts = &t->facts[v];
        if (t->body->insts[v].op == WEFT_OP_CONST)
            t->scalars[v] = t->body->insts[v].imm;
        if (!facts->root || facts->root == v || facts->is_pinned)
            continue;
        if (!find_copy(t, v))
            return false;
        *has_any |= facts->is_copy;
        if (!facts->escapes || facts->is_copy)
            continue;
        WeftValue cut = best_cut(t, v);
        if (cut != v && !is_worth_a_table(t, cut))
            cut = v;
        if (cut == v && !is_worth_a_table(t, v))
            continue;
        if (!fill_table(t, cut))
            return false;
        *has_any |= t->facts[cut].is_looked_up;
    }
    return true;
}

/* Only the codes that reach a promise need keep it, and a table has them all. */
static void fill_in_kernel(Tabulator *t, WeftIr *to, WeftValue value, WeftValue *map,
                           uint32_t *arrays)
{
    const WeftValue root = t->facts[value].root;
    const WeftArray table = {.name = "table",
                             .kind = WEFT_ARRAY_SCRATCH,
                             .type = table_type(t, value),
                             .length = entries_of(t, root),
                             .writable = true};
    t->facts[value].array = weft_ir_add_array(to, &table);
    const WeftValue begin = weft_ir_int(to, WEFT_I32, 0),
                    end = weft_ir_int(to, WEFT_I32, table.length);
    const WeftValue entry = weft_ir_append(to, (WeftInst){.op = WEFT_OP_EACH,
                                                          .type = WEFT_I32,
                                                          .args = {begin, end},
                                                          .flags = WEFT_INST_REPEATABLE});
    map[root] = weft_ir_cast(to, t->body->insts[root].type,
                             weft_body_with(to, WEFT_OP_ADD, entry, t->ranges[root].low));
    for (size_t i = find_cone(t, value, false); i-- > 0;) {
        WeftInst inst = weft_ir_translate(to, t->body, t->cone[i], map, arrays);
        const bool is_promise = inst.op == WEFT_OP_ASSUME && !(inst.flags & WEFT_INST_ALWAYS);
        inst.flags &= ~(uint32_t)WEFT_INST_IN_RANGE;
        map[t->cone[i]] = is_promise ? inst.args[0] : weft_ir_append(to, inst);
    }
    const WeftValue stored = weft_ir_cast(to, table.type, map[value]);
    weft_ir_append(to, (WeftInst){.op = WEFT_OP_STORE,
                                  .args = {entry, stored},
                                  .ref = t->facts[value].array,
                                  .flags = WEFT_INST_IN_RANGE});
    weft_ir_append(to, (WeftInst){.op = WEFT_OP_END});
}

static WeftStatus copy_kernel(Tabulator *t, WeftIr **out, WeftError *err)
{
    const WeftIr *from = t->body;
    WeftValue *map = WEFT_NEW(&t->arena, WeftValue, from->inst_count);
    uint32_t *arrays = WEFT_NEW(&t->arena, uint32_t, from->array_count + 1);
    WeftIr *to = map && arrays ? weft_ir_create_like(from) : NULL;
    if (!to)
        return weft_fail_memory(err);
    for (size_t i = 0; i < from->array_count; i++)
        arrays[i] = 1 + weft_ir_push_array(to, &from->arrays[i]);
    for (WeftValue v = 1; v < from->inst_count; v++) {
        if (from->insts[v].op == WEFT_OP_CONST)
            map[v] = weft_ir_import(to, from, v, map, arrays);
    }
    WeftValue end = 0; /* Of the outermost region. */
    for (WeftValue v = 1; v < from->inst_count && to->status == WEFT_OK; v++) {
        if (v > end && weft_op_has(from->insts[v].op, WEFT_TRAIT_OPENS)) {
            end = weft_ir_region_end(from, v, NULL);
            for (WeftValue inner = v; inner < end; inner++) {
                if (t->facts[inner].is_looked_up)
                    fill_in_kernel(t, to, inner, map, arrays);
            }
        }
        if (!look_up(&(WeftCopy){to, from, map, t}, v))
            map[v] = weft_ir_import(to, from, v, map, arrays);
    }
    const WeftStatus status = weft_ir_status(to, err);
    if (status == WEFT_OK)
        *out = to;
    else
        weft_ir_destroy(to);
    return status;
}

/* `t` has its body and its ranges, which like `bits` are NULL if memory has run out. False if it
 * has, or now does. */
static bool survey(Tabulator *t, const uint8_t *bits, unsigned along_x, bool *has_any)
{
    t->facts = WEFT_NEW(&t->arena, Facts, t->body->inst_count);
    t->cone = WEFT_NEW(&t->arena, WeftValue, t->body->inst_count);
    t->scalars = WEFT_NEW(&t->arena, WeftScalar, t->body->inst_count);
    if (!t->ranges || !bits || !t->facts || !t->cone || !t->scalars)
        return false;
    find_roots(t, bits, along_x);
    return choose_tables(t, has_any);
}

/* Releases the arena of `t`. */
static WeftStatus tabulate(Tabulator *t, WeftIr **ir, const uint8_t *bits, unsigned along_x,
                           WeftError *err)
{
    t->body = *ir;
    bool has_any = false;
    const bool ready = survey(t, bits, along_x, &has_any);
    WeftStatus status = ready ? WEFT_OK : weft_fail_memory(err);
    WeftIr *copy = NULL;
    if (ready && has_any)
        status =
            t->nodes ? weft_body_copy(*ir, look_up, t, &copy, err) : copy_kernel(t, &copy, err);
    if (copy) {
        weft_ir_destroy(*ir);
        *ir = copy;
        status = weft_ir_remove_dead(ir, err);
    }
    weft_arena_release(&t->arena);
    return status;
}

WeftStatus weft_node_tabulate(WeftNodes *nodes, uint32_t index, WeftError *err)
{
    WeftIr **body = &nodes->items[index].stage.body;
    WeftInterval *ranges = weft_node_ranges(nodes, index);
    uint8_t *dependence = weft_body_dependence(*body);
    const WeftStatus status =
        tabulate(&(Tabulator){.nodes = nodes, .ranges = ranges}, body, dependence, WEFT_ON_X, err);
    free(dependence);
    free(ranges);
    return status;
}

WeftStatus weft_node_curves(const WeftNodes *nodes, uint32_t index, WeftCurve **out, WeftError *err)
{
    const WeftIr *body = nodes->items[index].stage.body;
    *out = NULL;
    if (!weft_body_is_straight(body))
        return WEFT_OK;
    WeftInterval *ranges = weft_node_ranges(nodes, index);
    uint8_t *dependence = weft_body_dependence(body);
    Tabulator t = {.body = body, .finds_curves = true, .ranges = ranges};
    bool has_any = false;
    const bool ready = survey(&t, dependence, WEFT_ON_X, &has_any);
    WeftCurve *curves = *out = ready && has_any ? calloc(body->inst_count, sizeof *curves) : NULL;
    for (WeftValue v = 1; curves && v < body->inst_count; v++) {
        const WeftValue code = t.facts[v].root;
        if (t.facts[v].is_looked_up)
            curves[v] =
                (WeftCurve){code, (int32_t)ranges[code].low, (int32_t)entries_of(&t, code), 0};
    }
    weft_arena_release(&t.arena);
    free(dependence);
    free(ranges);
    return ready && has_any == (curves != NULL) ? WEFT_OK : weft_fail_memory(err);
}

WeftStatus weft_kernel_tabulate(WeftIr **kernel, WeftError *err)
{
    WeftInterval *ranges = calloc((*kernel)->inst_count, sizeof *ranges);
    uint8_t *spread = calloc((*kernel)->inst_count, 1);
    WeftStatus status =
        ranges && spread ? weft_ir_spread(*kernel, spread, err) : weft_fail_memory(err);
    if (ranges && spread && status == WEFT_OK) {
        weft_ir_ranges(*kernel, NULL, ranges);
        status = tabulate(&(Tabulator){.ranges = ranges}, kernel, spread, WEFT_SPREAD_VALUE, err);
    }
    free(spread);
    free(ranges);
    return status;
}
