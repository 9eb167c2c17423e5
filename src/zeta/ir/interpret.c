#include "zeta/ir/interpret.h"

#include <inttypes.h>
#include <string.h>

#include "zeta/ir/ops.h"

/* What SCRATCH arrays start as: not zero, so that code which counts on zero shows up. */
enum { SCRATCH_FILL = 0xa5 };

/* What is worked out once about an instruction. */
typedef struct Step {
    WeftValue next; /* The next instruction that is not a constant. */
    WeftType from;  /* Of operand a. */
    bool is_plain;  /* Arithmetic with no promise to check. */
} Step;

typedef struct Storage {
    uint8_t *data; /* For a PRIVATE array, one copy after another. */
    uint64_t length;
    size_t stride;  /* Bytes between invocations' copies; 0 if they share one. */
    WeftValue each; /* The EACH whose turns each get a fresh PRIVATE array. */
} Storage;

typedef struct Invocation {
    WeftScalar *values; /* A VAR's entry holds the variable. */
    size_t number;      /* Which copy of the PRIVATE arrays is its own. */
    uint32_t id[3];
    WeftValue at;
} Invocation;

typedef struct Machine {
    const WeftIr *ir;
    const WeftLaunch *launch;
    WeftError *err;
    Step *steps;
    WeftValue *partners;
    Storage *arrays;
    Invocation
        *invocations; /* All of a group's if it has barriers; else one, used by each in turn. */
    size_t group_size, invocation_count;
    uint32_t group[3];
} Machine;

static WeftStatus broken_promise(const Machine *m, WeftValue value, const char *what, double number)
{
    const WeftInst *inst = &m->ir->insts[value];
    const bool has_array = weft_op_has(inst->op, WEFT_TRAIT_ARRAY);
    return weft_fail(m->err, WEFT_FAILED,
                     "%s: internal error: %%%" PRIu32 " = %s%s%s: %s %.17g is out of range",
                     m->ir->name, value, weft_op_info(inst->op)->name, has_array ? " " : "",
                     has_array ? m->ir->arrays[inst->ref].name : "", what, number);
}

static WeftStatus check_cancel(const Machine *m)
{
    if (weft_atomic_load(m->launch->cancel))
        return weft_fail(m->err, WEFT_CANCELLED, "%s: cancelled", m->ir->name);
    return WEFT_OK;
}

static WeftScalar apply(WeftOp op, WeftType type, WeftScalar a, WeftScalar b)
{
    return weft_op_evaluate(op, type, type, a, b, b);
}

static bool is_less(WeftType type, WeftScalar a, WeftScalar b)
{
    return weft_op_evaluate(WEFT_OP_LT, WEFT_BOOL, type, a, b, b).u;
}

static WeftScalar atomic_result(const WeftInst *inst, WeftScalar old, WeftScalar b, WeftScalar c)
{
    static const WeftOp combine[WEFT_OP_COUNT] = {
        [WEFT_OP_ATOMIC_ADD] = WEFT_OP_ADD, [WEFT_OP_ATOMIC_MIN] = WEFT_OP_MIN,
        [WEFT_OP_ATOMIC_MAX] = WEFT_OP_MAX, [WEFT_OP_ATOMIC_AND] = WEFT_OP_AND,
        [WEFT_OP_ATOMIC_OR] = WEFT_OP_OR,   [WEFT_OP_ATOMIC_XOR] = WEFT_OP_XOR};
    if (inst->op == WEFT_OP_ATOMIC_EXCHANGE)
        return b;
    if (inst->op == WEFT_OP_ATOMIC_COMPARE_EXCHANGE)
        return old.u == b.u ? c : old;
    return apply(combine[inst->op], inst->type, old, b);
}

static WeftScalar run_atomic(const WeftInst *inst, WeftAtomic *cell, WeftScalar b, WeftScalar c)
{
    for (;;) {
        const int32_t seen = weft_atomic_load(cell);
        const WeftScalar old = weft_scalar_wrap(inst->type, (uint32_t)seen);
        if (weft_atomic_compare_exchange(cell, seen, (int32_t)atomic_result(inst, old, b, c).u))
            return old;
    }
}

static void *elements_of(const Storage *storage, const Invocation *self)
{
    return storage->data + storage->stride * self->number;
}

static WeftStatus run_access(const Machine *m, Invocation *self, WeftValue value)
{
    const WeftInst *inst = &m->ir->insts[value];
    const Storage *storage = &m->arrays[inst->ref];
    const WeftType type = m->ir->arrays[inst->ref].type;
    WeftScalar *values = self->values;
    const WeftScalar index = values[inst->args[0]], b = values[inst->args[1]];
    if (index.u >= storage->length) {
        values[value].u = 0;
        if (inst->flags & WEFT_INST_IN_RANGE)
            return broken_promise(m, value, "index", (double)index.i);
        return WEFT_OK;
    }
    void *elements = elements_of(storage, self);
    if (inst->op == WEFT_OP_LOAD)
        values[value] = weft_scalar_load(type, elements, index.u);
    else if (inst->op == WEFT_OP_STORE)
        weft_scalar_store(type, elements, index.u, b);
    else
        values[value] =
            run_atomic(inst, (WeftAtomic *)elements + index.u, b, values[inst->args[2]]);
    return WEFT_OK;
}

static WeftStatus run_taps(const Machine *m, Invocation *self, WeftValue value)
{
    const WeftInst *inst = &m->ir->insts[value];
    const WeftTaps *taps = &m->ir->taps[inst->imm.u];
    const Storage *storage = &m->arrays[inst->ref];
    const WeftScalar output = self->values[inst->args[1]];
    if (output.u >= taps->outputs)
        return broken_promise(m, value, "output", (double)output.i);
    const int64_t start = self->values[inst->args[0]].i + taps->first[output.u];
    if (start < 0 || (uint64_t)start + taps->count > storage->length)
        return broken_promise(m, value, "the window at", (double)start);
    const void *elements = elements_of(storage, self);
    WeftScalar sum = {0};
    for (size_t k = 0; k < taps->count; k++) {
        const WeftScalar product =
            apply(WEFT_OP_MUL, inst->type,
                  weft_scalar_load(taps->type, taps->weights, output.u * taps->count + k),
                  weft_scalar_load(taps->type, elements, (size_t)start + k));
        sum = k ? apply(WEFT_OP_ADD, inst->type, sum, product) : product;
    }
    self->values[value] = sum;
    return WEFT_OK;
}

/* An ASSUME, or a CAST that is marked as in range. */
static WeftStatus run_promise(const Machine *m, Invocation *self, WeftValue value)
{
    const WeftInst *inst = &m->ir->insts[value];
    const WeftType from = m->steps[value].from;
    WeftScalar *values = self->values;
    const WeftScalar a = values[inst->args[0]], b = values[inst->args[1]],
                     c = values[inst->args[2]];
    const bool holds = inst->op == WEFT_OP_ASSUME ? !is_less(from, a, b) && !is_less(from, c, a)
                                                  : weft_float_fits(a.f, inst->type);
    values[value] = weft_op_evaluate(inst->op, inst->type, from, a, b, c);
    return holds ? WEFT_OK : broken_promise(m, value, "value", weft_scalar_to_double(from, a));
}

static void clear_private(const Machine *m, const Invocation *self, WeftValue each)
{
    for (size_t i = 0; i < m->ir->array_count; i++) {
        if (m->arrays[i].stride && m->arrays[i].each == each)
            memset(elements_of(&m->arrays[i], self), 0, m->arrays[i].stride);
    }
}

/* Starts a turn of `loop`, or leaves it if its counter has reached the end. */
static WeftStatus begin_turn(const Machine *m, Invocation *self, WeftValue loop)
{
    const WeftInst *inst = &m->ir->insts[loop];
    const bool goes_on = inst->op == WEFT_OP_LOOP ||
                         is_less(inst->type, self->values[loop], self->values[inst->args[1]]);
    self->at = m->steps[goes_on ? loop : m->partners[loop]].next;
    if (inst->op == WEFT_OP_EACH)
        clear_private(m, self, loop);
    return check_cancel(m);
}

static WeftStatus run_control(const Machine *m, Invocation *self, WeftValue value)
{
    const WeftInst *inst = &m->ir->insts[value];
    const WeftValue partner = m->partners[value];
    switch (inst->op) {
    case WEFT_OP_IF:
        if (!self->values[inst->args[0]].u)
            self->at = m->steps[partner].next;
        return WEFT_OK;
    case WEFT_OP_ELSE:
        self->at = m->steps[partner].next;
        return WEFT_OK;
    case WEFT_OP_BREAK:
        self->at = m->steps[m->partners[partner]].next;
        return WEFT_OK;
    case WEFT_OP_END:
    case WEFT_OP_CONTINUE:
        if (m->ir->insts[partner].op == WEFT_OP_IF)
            return WEFT_OK;
        self->values[partner].u++; /* It is below its bound, so it cannot wrap. */
        return begin_turn(m, self, partner);
    default:
        self->values[value] = self->values[inst->args[0]];
        return begin_turn(m, self, value);
    }
}

static WeftStatus run_other(const Machine *m, Invocation *self, WeftValue value)
{
    const WeftInst *inst = &m->ir->insts[value];
    WeftScalar *values = self->values;
    switch (inst->op) {
    case WEFT_OP_PARAM:
        values[value] = m->launch->params[inst->ref];
        if (inst->type == WEFT_F32)
            values[value].f = (float)values[value].f;
        else
            values[value] = weft_scalar_wrap(inst->type, values[value].u);
        return WEFT_OK;
    case WEFT_OP_VAR:
        values[value].u = 0;
        return WEFT_OK;
    case WEFT_OP_GET:
        values[value] = values[inst->args[0]];
        return WEFT_OK;
    case WEFT_OP_SET:
        values[inst->args[0]] = values[inst->args[1]];
        return WEFT_OK;
    case WEFT_OP_LENGTH:
        values[value].u = m->arrays[inst->ref].length;
        return WEFT_OK;
    case WEFT_OP_LOCAL_ID:
        values[value].u = self->id[inst->ref];
        return WEFT_OK;
    case WEFT_OP_GROUP_ID:
        values[value].u = m->group[inst->ref];
        return WEFT_OK;
    case WEFT_OP_GROUP_COUNT:
        values[value].u = m->launch->groups[inst->ref];
        return WEFT_OK;
    case WEFT_OP_CAST:
    case WEFT_OP_ASSUME:
        return run_promise(m, self, value);
    case WEFT_OP_TAPS:
        return run_taps(m, self, value);
    default:
        return weft_op_has(inst->op, WEFT_TRAIT_ARRAY) ? run_access(m, self, value)
                                                       : run_control(m, self, value);
    }
}

/* Runs an invocation until it has passed a barrier or has ended. */
static WeftStatus resume(const Machine *m, Invocation *self)
{
    WeftScalar *values = self->values;
    WeftStatus status = WEFT_OK;
    while (status == WEFT_OK && self->at < m->ir->inst_count) {
        const WeftValue value = self->at;
        const WeftInst *inst = &m->ir->insts[value];
        const Step *step = &m->steps[value];
        self->at = step->next;
        if (step->is_plain)
            values[value] =
                weft_op_evaluate(inst->op, inst->type, step->from, values[inst->args[0]],
                                 values[inst->args[1]], values[inst->args[2]]);
        else if (inst->op == WEFT_OP_BARRIER)
            break;
        else
            status = run_other(m, self, value);
    }
    return status;
}

static void split_number(uint64_t number, const uint32_t sizes[3], uint32_t id[3])
{
    for (int axis = 0; axis < 3; axis++) {
        id[axis] = (uint32_t)(number % sizes[axis]);
        number /= sizes[axis];
    }
}

static WeftStatus run_group(const Machine *m)
{
    const WeftIr *ir = m->ir;
    for (size_t i = 0; i < ir->array_count; i++) {
        const WeftArray *array = &ir->arrays[i];
        if (array->kind == WEFT_ARRAY_SHARED || array->kind == WEFT_ARRAY_SCRATCH)
            memset(m->arrays[i].data, array->kind == WEFT_ARRAY_SHARED ? 0 : SCRATCH_FILL,
                   (size_t)array->length * weft_type_info(array->type)->size);
    }
    WeftStatus status = check_cancel(m);
    bool waiting = false;
    for (size_t i = 0; status == WEFT_OK && i < m->group_size; i++) {
        Invocation *self = &m->invocations[i % m->invocation_count];
        split_number(i, ir->workgroup, self->id);
        self->at = m->steps[0].next;
        clear_private(m, self, 0);
        status = resume(m, self);
        waiting |= self->at < ir->inst_count;
    }
    while (status == WEFT_OK && waiting) {
        waiting = false;
        for (size_t i = 0; status == WEFT_OK && i < m->invocation_count; i++) {
            status = resume(m, &m->invocations[i]);
            waiting |= m->invocations[i].at < ir->inst_count;
        }
    }
    return status;
}

static void prepare_steps(Machine *m)
{
    const WeftIr *ir = m->ir;
    weft_ir_match_regions(ir, m->partners);
    WeftValue next = (WeftValue)ir->inst_count, each = 0;
    for (WeftValue v = next; v-- > 0;) {
        const WeftInst *inst = &ir->insts[v];
        const WeftType from = weft_ir_type(ir, inst->args[0]);
        const bool promises =
            inst->op == WEFT_OP_ASSUME ||
            (inst->op == WEFT_OP_CAST && inst->flags & WEFT_INST_IN_RANGE &&
             weft_type_info(from)->is_float && weft_type_info(inst->type)->is_integer);
        m->steps[v] = (Step){
            next, from, weft_op_info(inst->op)->op_class == WEFT_CLASS_ARITHMETIC && !promises};
        if (inst->op != WEFT_OP_CONST && inst->op != WEFT_OP_NONE)
            next = v;
        if (inst->op == WEFT_OP_BARRIER)
            m->invocation_count = m->group_size;
        if (inst->op == WEFT_OP_END && ir->insts[m->partners[v]].op == WEFT_OP_EACH)
            each = m->partners[v];
        else if (inst->op == WEFT_OP_EACH)
            each = 0;
        else if (each && weft_op_has(inst->op, WEFT_TRAIT_ARRAY) && inst->op != WEFT_OP_LENGTH)
            m->arrays[inst->ref].each = each;
    }
}

static bool prepare_arrays(Machine *m, WeftArena *arena)
{
    const WeftBinding *binding = m->launch->buffers;
    for (size_t i = 0; i < m->ir->array_count; i++) {
        const WeftArray *array = &m->ir->arrays[i];
        const size_t size = (size_t)array->length * weft_type_info(array->type)->size;
        Storage *storage = &m->arrays[i];
        storage->length = array->length;
        if (array->kind == WEFT_ARRAY_BUFFER) {
            storage->data = binding->data;
            storage->length = binding++->length;
        } else if (array->kind == WEFT_ARRAY_CONSTANT) {
            storage->data = (uint8_t *)array->data;
        } else {
            storage->stride = array->kind == WEFT_ARRAY_PRIVATE ? size : 0;
            storage->data =
                weft_arena_alloc(arena, storage->stride ? m->invocation_count : 1, size);
            if (!storage->data)
                return false;
        }
    }
    return true;
}

static bool prepare(Machine *m, WeftArena *arena)
{
    const WeftIr *ir = m->ir;
    m->group_size = (size_t)ir->workgroup[0] * ir->workgroup[1] * ir->workgroup[2];
    m->invocation_count = 1;
    m->steps = WEFT_NEW(arena, Step, ir->inst_count);
    m->partners = WEFT_NEW(arena, WeftValue, ir->inst_count);
    m->arrays = WEFT_NEW(arena, Storage, ir->array_count);
    if (!m->steps || !m->partners || !m->arrays)
        return false;
    prepare_steps(m);
    m->invocations = WEFT_NEW(arena, Invocation, m->invocation_count);
    for (size_t i = 0; m->invocations && i < m->invocation_count; i++) {
        WeftScalar *values = WEFT_NEW(arena, WeftScalar, ir->inst_count);
        if (!values)
            return false;
        for (WeftValue v = 0; v < ir->inst_count; v++)
            weft_ir_constant(ir, v, &values[v]);
        m->invocations[i] = (Invocation){.values = values, .number = i};
    }
    return m->invocations && prepare_arrays(m, arena);
}

WeftStatus weft_ir_interpret(const WeftIr *ir, const WeftLaunch *launch, uint64_t first,
                             uint64_t count, WeftError *err)
{
    for (size_t v = 0; v < ir->inst_count; v++) {
        if (ir->insts[v].op >= WEFT_OP_COORD)
            return weft_fail(err, WEFT_FAILED, "%s: internal error: a stage is not a kernel",
                             ir->name);
    }
    if (!launch->groups[0] || !launch->groups[1] || !launch->groups[2])
        return WEFT_OK;
    WeftArena arena = {0};
    Machine m = {.ir = ir, .launch = launch, .err = err};
    if (!prepare(&m, &arena)) {
        weft_arena_release(&arena);
        return weft_fail_memory(err);
    }
    WeftStatus status = WEFT_OK;
    for (uint64_t i = 0; status == WEFT_OK && i < count; i++) {
        split_number(first + i, launch->groups, m.group);
        status = run_group(&m);
    }
    weft_arena_release(&arena);
    return status;
}
