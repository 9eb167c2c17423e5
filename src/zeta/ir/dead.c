/* Dead code: what no effect that can be seen depends on. */
#include "zeta/ir/rebuild.h"

typedef struct Node {
    WeftValue arm; /* The opener or ELSE around it; an ELSE's is its IF. */
    /* What is live if it is: a variable's SETs, a loop's jumps and a region's END. */
    WeftValue first_dependant, next_dependant;
    bool is_root;
} Node;

typedef struct Marker {
    const WeftIr *ir;
    Node *nodes; /* One per instruction, then one per array, whose dependants are its stores. */
    WeftValue *partners, *pending;
    size_t pending_count;
    bool *live;
} Marker;

static void depend(Marker *m, WeftValue value, size_t on)
{
    m->nodes[value].next_dependant = m->nodes[on].first_dependant;
    m->nodes[on].first_dependant = value;
}

static void link_nodes(Marker *m)
{
    const WeftIr *ir = m->ir;
    WeftValue arm = 0;
    for (WeftValue v = 1; v < ir->inst_count; v++) {
        const WeftInst *inst = &ir->insts[v];
        Node *node = &m->nodes[v];
        const WeftValue partner = m->partners[v];
        if (inst->op == WEFT_OP_END)
            arm = m->nodes[partner].arm;
        node->arm = inst->op == WEFT_OP_CONST ? 0 : arm;
        if (inst->op == WEFT_OP_ELSE || weft_op_has(inst->op, WEFT_TRAIT_OPENS))
            arm = v;

        if (inst->op == WEFT_OP_SET)
            depend(m, v, inst->args[0]);
        else if (inst->op == WEFT_OP_END || inst->op == WEFT_OP_BREAK ||
                 inst->op == WEFT_OP_CONTINUE)
            depend(m, v, partner);
        else if (inst->op == WEFT_OP_STORE && ir->arrays[inst->ref].kind != WEFT_ARRAY_BUFFER)
            depend(m, v, ir->inst_count + inst->ref);
        else /* A loop with no way out keeps what follows it from running. */
            node->is_root =
                inst->op == WEFT_OP_LOOP || weft_op_info(inst->op)->op_class == WEFT_CLASS_EFFECT;
        if (inst->op == WEFT_OP_BREAK)
            m->nodes[partner].is_root = false;
    }
}

static void mark(Marker *m, WeftValue value)
{
    if (!m->live[value] && m->ir->insts[value].op != WEFT_OP_NONE) {
        m->live[value] = true;
        m->pending[m->pending_count++] = value;
    }
}

static void mark_dependants(Marker *m, Node *node)
{
    for (WeftValue v = node->first_dependant; v; v = m->nodes[v].next_dependant)
        mark(m, v);
    node->first_dependant = 0;
}

static void mark_all(Marker *m)
{
    const WeftIr *ir = m->ir;
    for (WeftValue v = 1; v < ir->inst_count; v++) {
        if (m->nodes[v].is_root)
            mark(m, v);
    }
    while (m->pending_count) {
        const WeftValue v = m->pending[--m->pending_count];
        const WeftInst *inst = &ir->insts[v];
        for (size_t i = 0; i < WEFT_COUNT(inst->args); i++)
            mark(m, inst->args[i]);
        mark(m, m->nodes[v].arm);
        mark_dependants(m, &m->nodes[v]);
        if (weft_op_has(inst->op, WEFT_TRAIT_ARRAY) && inst->op != WEFT_OP_LENGTH)
            mark_dependants(m, &m->nodes[ir->inst_count + inst->ref]);
    }
}

bool weft_ir_find_live(const WeftIr *ir, bool *live)
{
    WeftArena arena = {0};
    Marker m = {.ir = ir,
                .nodes = WEFT_NEW(&arena, Node, ir->inst_count + ir->array_count),
                .partners = WEFT_NEW(&arena, WeftValue, ir->inst_count),
                .pending = WEFT_NEW(&arena, WeftValue, ir->inst_count),
                .live = live};
    const bool has_room = m.nodes && m.partners && m.pending;
    if (has_room) {
        weft_ir_match_regions(ir, m.partners);
        link_nodes(&m);
        mark_all(&m);
    }
    weft_arena_release(&arena);
    return has_room;
}

/* Buffers keep their indices, so an unused array before one leaves a place-holder. */
static void keep_arrays(WeftIr *to, const WeftIr *from, const bool *live, uint32_t *array_map)
{
    static const WeftArray unused = {
        .name = "unused", .kind = WEFT_ARRAY_CONSTANT, .type = WEFT_U8, .length = 1, .data = ""};
    size_t fixed_count = 0;
    for (size_t i = 0; i < from->array_count; i++) {
        if (from->arrays[i].kind == WEFT_ARRAY_BUFFER) {
            array_map[i] = 1;
            fixed_count = i + 1;
        }
    }
    for (WeftValue v = 1; v < from->inst_count; v++) {
        if (live[v] && weft_op_has(from->insts[v].op, WEFT_TRAIT_ARRAY))
            array_map[from->insts[v].ref] = 1;
    }
    for (size_t i = 0; i < from->array_count; i++) {
        if (array_map[i])
            array_map[i] = 1 + weft_ir_push_array(to, &from->arrays[i]);
        else if (i < fixed_count)
            weft_ir_push_array(to, &unused);
    }
}

WeftStatus weft_ir_remove_dead(WeftIr **ir, WeftError *err)
{
    const WeftIr *from = *ir;
    WeftStatus status = weft_ir_verify(from, err);
    if (status != WEFT_OK)
        return status;
    WeftArena arena = {0};
    WeftIr *to = weft_ir_create_like(from);
    bool *live = WEFT_NEW(&arena, bool, from->inst_count);
    WeftValue *map = WEFT_NEW(&arena, WeftValue, from->inst_count);
    uint32_t *array_map = WEFT_NEW(&arena, uint32_t, from->array_count);
    if (!to || !live || !map || !array_map || !weft_ir_find_live(from, live)) {
        status = weft_fail_memory(err);
        goto done;
    }
    keep_arrays(to, from, live, array_map);
    for (WeftValue v = 1; v < from->inst_count; v++) {
        if (live[v])
            map[v] = weft_ir_append_verbatim(to, weft_ir_translate(to, from, v, map, array_map));
    }
    status = weft_ir_status(to, err);
    if (status == WEFT_OK) {
        weft_ir_destroy(*ir);
        *ir = to;
        to = NULL;
    }
done:
    weft_ir_destroy(to);
    weft_arena_release(&arena);
    return status;
}
