/* While a long loop computes, memory is idle, and the short loops around it then wait for their
 * rows. So those loops note where their next rows will be, and a staggered one fetches them ahead.
 */
#include "zeta/emit/llvm/emitter.h"

enum { LINE = 64, MOST_LINES = 4 /* Of one buffer in one turn. */ };

void weft_emit_prepare_prefetch(WeftEmitter *e)
{
    bool is_wanted = false;
    for (WeftValue at = 1; at < e->ir->inst_count; at++)
        is_wanted |= e->ir->insts[at].op == WEFT_OP_EACH && weft_emit_is_long_chain(e, at);
    const WeftLl zero = weft_ll_zero(weft_ll_ints(64, 0));
    for (size_t i = 0; is_wanted && i < e->ir->array_count; i++) {
        if (e->ir->arrays[i].kind != WEFT_ARRAY_BUFFER)
            continue;
        WeftAhead *ahead = &e->arrays[i].ahead;
        *ahead = (WeftAhead){.last = weft_ll_slot(e->w, zero),
                             .step = weft_ll_slot(e->w, zero),
                             .next = weft_ll_slot(e->w, zero)};
    }
    WeftValue each = 0;
    for (WeftValue at = 1; is_wanted && at < e->ir->inst_count; at++) {
        const WeftInst *inst = &e->ir->insts[at];
        if (inst->op == WEFT_OP_EACH)
            each = weft_emit_is_long_chain(e, at) ? 0 : at;
        if (!each || at > e->partners[each] ||
            (inst->op != WEFT_OP_LOAD && inst->op != WEFT_OP_STORE) ||
            e->ir->arrays[inst->ref].kind != WEFT_ARRAY_BUFFER)
            continue;
        const WeftSum *sum = &e->sums[inst->args[0]];
        const WeftTerm *term = sum->count ? &sum->terms[sum->count - 1] : NULL;
        if (!term || term->value != each || (int32_t)term->factor <= 0 ||
            !weft_emit_within(e, each, 0, INT16_MAX))
            continue;
        WeftAhead *ahead = &e->arrays[inst->ref].ahead;
        const double items = (e->ranges[each].high + 1) * term->factor;
        const int64_t bytes = (int64_t)items * weft_emit_size(e->ir->arrays[inst->ref].type);
        if (bytes > ahead->bytes) {
            ahead->bytes = bytes;
            ahead->access = at;
        }
    }
}

void weft_emit_note_rows(WeftEmitter *e)
{
    WeftWriter *w = e->w;
    for (size_t i = 0; i < e->ir->array_count; i++) {
        const WeftAhead *ahead = &e->arrays[i].ahead;
        if (ahead->access <= e->each.at || ahead->access > e->partners[e->each.at] ||
            !e->facts[ahead->access].row.type.kind)
            continue;
        const WeftLl row =
            weft_ll_convert(w, "ptrtoint", e->facts[ahead->access].row, ahead->last.type);
        const WeftLl step = weft_ll_binary(w, "sub", row, weft_ll_get(w, ahead->last));
        weft_ll_set(w, ahead->last, row);
        weft_ll_set(w, ahead->step, step);
        weft_ll_set(w, ahead->next, weft_ll_binary(w, "add", row, step));
    }
}

/* A wrong guess, as the first of a band is, costs nothing: a prefetch never faults. */
void weft_emit_prefetch(WeftEmitter *e, int64_t turns)
{
    WeftWriter *w = e->w;
    for (size_t i = 0; i < e->ir->array_count; i++) {
        const WeftAhead *ahead = &e->arrays[i].ahead;
        const int64_t each_turn = (ahead->bytes + turns - 1) / turns;
        if (!ahead->access || each_turn > (int64_t)MOST_LINES * LINE)
            continue;
        const WeftLl along =
            weft_ll_with(w, "mul", weft_ll_resize(w, e->each.turn, 64, false), each_turn);
        const WeftLl start = weft_ll_binary(w, "add", weft_ll_get(w, ahead->next), along);
        for (int64_t byte = 0; byte < each_turn; byte += LINE) {
            const WeftLl address = weft_ll_with(w, "add", start, byte);
            /* To be read, kept in the second level of cache, as data. */
            const WeftLl args[] = {weft_ll_convert(w, "inttoptr", address, weft_ll_pointer()),
                                   weft_ll_i32(w, 0), weft_ll_i32(w, 2), weft_ll_i32(w, 1)};
            weft_ll_call(w, (WeftLlType){0}, "prefetch.p0", WEFT_COUNT(args), args);
        }
    }
}

void weft_emit_pass_row(WeftEmitter *e)
{
    WeftWriter *w = e->w;
    for (size_t i = 0; i < e->ir->array_count; i++) {
        const WeftAhead *ahead = &e->arrays[i].ahead;
        if (ahead->access)
            weft_ll_set(
                w, ahead->next,
                weft_ll_binary(w, "add", weft_ll_get(w, ahead->next), weft_ll_get(w, ahead->step)));
    }
}
