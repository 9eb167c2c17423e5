#include "plan/cpu/pieces.h"

#include <stdlib.h>

#include "zeta/ir/ops.h"

enum {
    MAX_CUTS = 16,
    /* Each piece is compiled, so they may hold only this many instructions between them. */
    MAX_INSTS = 6000,
    /* A strip along an edge that is thinner than this is not worth code of its own. */
    THINNEST = 8
};

typedef struct Cuts {
    int32_t at[MAX_CUTS + 3]; /* Rising, with both ends and room for one too many. */
    size_t count;
} Cuts;

/* With more than `most`, the two narrowest neighbours are joined, so the wide pieces stay simple.
 */
static void add_cut(Cuts *cuts, int32_t at, size_t most)
{
    size_t place = 0;
    while (place < cuts->count && cuts->at[place] < at)
        place++;
    if (cuts->at[place] == at)
        return;
    for (size_t i = cuts->count++; i > place; i--)
        cuts->at[i] = cuts->at[i - 1];
    cuts->at[place] = at;
    if (cuts->count <= most + 2)
        return;
    size_t least = 1;
    for (size_t i = 2; i + 1 < cuts->count; i++) {
        if (cuts->at[i + 1] - cuts->at[i - 1] < cuts->at[least + 1] - cuts->at[least - 1])
            least = i;
    }
    for (cuts->count--; least < cuts->count; least++)
        cuts->at[least] = cuts->at[least + 1];
}

static bool is_clamp(const WeftInst *inst)
{
    return (inst->op == WEFT_OP_MIN || inst->op == WEFT_OP_MAX || inst->op == WEFT_OP_ABS) &&
           inst->type == WEFT_I32;
}

/* Which way a comparison or a clamp goes at a position, or -1 if more than that decides it. A clamp
 * that just touches its bound counts as letting the value through. */
static int outcome(const WeftIr *body, const WeftInst *inst, uint32_t axis, int32_t position)
{
    WeftScalar a, b = {0};
    if (!weft_value_along(body, inst->args[0], axis, position, &a) ||
        (inst->args[1] && !weft_value_along(body, inst->args[1], axis, position, &b)))
        return -1;
    if (is_clamp(inst))
        return inst->op == WEFT_OP_MIN ? a.i > b.i : a.i < b.i;
    return (int)weft_op_evaluate(inst->op, WEFT_BOOL, weft_ir_type(body, inst->args[0]), a, b, b).u;
}

static void cut_at_changes(const WeftIr *body, const WeftInst *inst, uint32_t axis, int32_t margin,
                           size_t most, Cuts *cuts)
{
    const int32_t size = cuts->at[cuts->count - 1];
    int32_t changes[2];
    size_t count = 0;
    int before = outcome(body, inst, axis, 0);
    for (int32_t at = 1; before >= 0 && at < size; at++) {
        const int now = outcome(body, inst, axis, at);
        if (now == before)
            continue;
        if (count == WEFT_COUNT(changes))
            return;
        changes[count++] = at;
        before = now;
    }
    for (size_t i = 0; i < count; i++) {
        if (changes[i] >= margin && changes[i] <= size - margin)
            add_cut(cuts, changes[i], most);
    }
}

/* Marks what the columns that are read depend on. The caller calls free(). */
static bool *find_column_sources(const WeftIr *body)
{
    bool *feeds = calloc(body->inst_count, sizeof *feeds);
    for (WeftValue v = (WeftValue)body->inst_count; feeds && v-- > 1;) {
        const WeftInst *inst = &body->insts[v];
        for (int i = 0; i < 3; i++)
            feeds[inst->args[i]] |= inst->op == WEFT_OP_READ ? i == 0 : feeds[v];
    }
    return feeds;
}

/* However thin its strip, a test that picks a column would make every load of the row a gather, so
 * those that `picks` marks always cut. */
static Cuts find_cuts(const WeftIr *body, const bool *picks, uint32_t axis, int32_t size,
                      size_t pieces_so_far)
{
    Cuts cuts = {{0, size}, 2};
    const size_t most = WEFT_MIN(MAX_INSTS / (body->inst_count * pieces_so_far), MAX_CUTS);
    for (WeftValue v = 1; v < body->inst_count; v++) {
        const WeftInst *inst = &body->insts[v];
        const bool always = picks && picks[v];
        if (weft_op_has(inst->op, WEFT_TRAIT_COMPARES) || (always && is_clamp(inst)))
            cut_at_changes(body, inst, axis, always ? 0 : THINNEST, most, &cuts);
    }
    return cuts;
}

typedef struct Within {
    WeftNodePlace place;
    const WeftPiece *piece;
} Within;

static bool hint(void *user, const WeftIr *ir, const WeftInst *inst, WeftInterval *out)
{
    Within *within = user;
    if (inst->op != WEFT_OP_COORD)
        return weft_node_hint(&within->place, ir, inst, out);
    *out = (WeftInterval){within->piece->from[inst->ref], within->piece->to[inst->ref] - 1, false};
    return true;
}

WeftStatus weft_piece_specialise(WeftNodePlace place, const WeftIr *body, bool narrower,
                                 WeftPiece *piece, WeftError *err)
{
    Within within = {place, piece};
    const WeftRangeHints hints = {hint, &within};
    piece->body = weft_ir_clone(body);
    if (!piece->body)
        return weft_fail_memory(err);
    const WeftStatus status = narrower ? weft_ir_optimise(&piece->body, &hints, err) : WEFT_OK;
    if (status != WEFT_OK)
        return status;
    piece->ranges = calloc(piece->body->inst_count, sizeof *piece->ranges);
    if (!piece->ranges)
        return weft_fail_memory(err);
    weft_ir_ranges(piece->body, &hints, piece->ranges);
    return WEFT_OK;
}

static WeftStatus cut_band(WeftNodePlace place, const WeftPiece *band, size_t bands,
                           WeftPieces *out, WeftError *err)
{
    bool *picks = find_column_sources(band->body);
    if (!picks)
        return weft_fail_memory(err);
    const Cuts columns = find_cuts(band->body, picks, 0, band->to[0], bands);
    free(picks);
    if (!WEFT_GROW(out->items, out->capacity, out->count + columns.count))
        return weft_fail_memory(err);
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i + 1 < columns.count && status == WEFT_OK; i++) {
        WeftPiece *piece = &out->items[out->count++];
        *piece = (WeftPiece){.from = {columns.at[i], band->from[1]},
                             .to = {columns.at[i + 1], band->to[1]}};
        status = weft_piece_specialise(place, band->body, columns.count > 2, piece, err);
    }
    return status;
}

WeftStatus weft_node_pieces(const WeftNodes *nodes, uint32_t index, WeftPieces *out, WeftError *err)
{
    *out = (WeftPieces){0};
    const WeftStage *stage = &nodes->items[index].stage;
    const WeftNodePlace place = {nodes, index};
    const Cuts rows = find_cuts(stage->body, NULL, 1, stage->height, 3);
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i + 1 < rows.count && status == WEFT_OK; i++) {
        WeftPiece band = {.from = {0, rows.at[i]}, .to = {stage->width, rows.at[i + 1]}};
        status = weft_piece_specialise(place, stage->body, rows.count > 2, &band, err);
        if (status == WEFT_OK)
            status = cut_band(place, &band, rows.count - 1, out, err);
        weft_piece_release(&band);
    }
    return status;
}

void weft_piece_release(WeftPiece *piece)
{
    weft_ir_destroy(piece->body);
    free(piece->ranges);
}

void weft_pieces_release(WeftPieces *pieces)
{
    for (size_t i = 0; i < pieces->count; i++)
        weft_piece_release(&pieces->items[i]);
    free(pieces->items);
}
