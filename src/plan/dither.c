/* Bayer's ordered dither, as a stage just before rounding. */
#include "plan/convert.h"

enum { SIDE_BITS = 4, CELLS = 1 << 2 * SIDE_BITS };

/* The low bits of `value` in reverse, with a gap after each. */
static WeftValue spread(WeftIr *body, WeftValue value)
{
    WeftValue sum = weft_ir_int(body, WEFT_I32, 0);
    for (int bit = 0; bit < SIDE_BITS; bit++) {
        const WeftValue one =
            weft_body_with(body, WEFT_OP_AND, weft_body_with(body, WEFT_OP_SHR, value, bit), 1);
        sum = weft_ir_binary(body, WEFT_OP_OR, sum,
                             weft_body_with(body, WEFT_OP_SHL, one, 2 * (SIDE_BITS - 1 - bit)));
    }
    return sum;
}

/* The middles of equal steps from -0.5 to 0.5 codes, each once in a tile. So a flat area keeps its
 * mean, and a whole code stays what it is. */
static WeftValue offset(const WeftDraft *draft)
{
    WeftIr *body = draft->body;
    /* The cell is 2 spread(x ^ y) + spread(y), in a form with one part for each axis. */
    const WeftValue across = weft_body_with(body, WEFT_OP_MUL, spread(body, draft->x), 2);
    const WeftValue down = weft_body_with(body, WEFT_OP_MUL, spread(body, draft->y), 3);
    const WeftValue cell =
        weft_ir_cast(body, WEFT_F32, weft_ir_binary(body, WEFT_OP_XOR, across, down));
    return weft_body_with(body, WEFT_OP_MUL,
                          weft_body_with(body, WEFT_OP_SUB, cell, (CELLS - 1) / 2.0),
                          1 / (CELLS * draft->note.largest));
}

WeftStatus weft_samples_dither(WeftCanvas *canvas, WeftSamples *samples, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (int grid = 0; grid < 2 && status == WEFT_OK && !samples->layout.unbounded; grid++) {
        unsigned mask = weft_samples_grid(samples, grid) & WEFT_COLOUR_MASK;
        for (int p = 0; p < WEFT_ALPHA; p++)
            if ((mask >> p & 1) && weft_samples_are_codes(canvas, samples, p))
                mask &= ~(1U << p);
        WeftDraft draft;
        if (!mask ||
            (status = weft_draft_begin(canvas, samples, mask, "dither", &draft, err)) != WEFT_OK)
            continue;
        const WeftValue added = offset(&draft);
        for (int p = 0; p < WEFT_ALPHA; p++)
            if (mask >> p & 1)
                weft_draft_give(&draft, p,
                                weft_ir_binary(draft.body, WEFT_OP_ADD,
                                               weft_draft_read(&draft, p, draft.x, draft.y),
                                               added));
        status = weft_draft_end(&draft, err);
    }
    return status;
}
