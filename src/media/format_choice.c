/* Choosing among pixel formats. The weights rank formats as FFmpeg does, so that a command gives
 * the same kind of file with either program. */
#include "base/error.h"
#include "media/format.h"

enum { LOST_COMPONENT = 1 << 16, HALVED_CHROMA = 1 << 9 };

static int component_count(const WeftFormat *format)
{
    return (format->model == WEFT_MODEL_GRAY ? 1 : 3) + format->has_alpha;
}

/* The cost of rounding one component to so many bits. */
static int rounding_loss(int depth)
{
    return LOST_COMPONENT >> (depth - 1);
}

static int subsampling_loss(const WeftFormat *from, const WeftFormat *to)
{
    int loss = 0;
    for (int axis = 0; axis < 2; axis++)
        if (to->chroma_shift[axis] > from->chroma_shift[axis])
            loss += HALVED_CHROMA << (to->chroma_shift[axis] - 1);
    /* Once chroma must be halved, 4:2:0 counts as no worse than 4:2:2: far more players take it. */
    const bool from_444 = from->chroma_shift[0] == 0 && from->chroma_shift[1] == 0;
    const bool to_420 = to->chroma_shift[0] == 1 && to->chroma_shift[1] == 1;
    return from_444 && to_420 ? HALVED_CHROMA : loss;
}

static int conversion_loss(const WeftFormat *from, const WeftFormat *to)
{
    const int shared = WEFT_MIN(component_count(from), component_count(to));
    int loss = subsampling_loss(from, to);
    if (to->depth < from->depth)
        loss += shared * rounding_loss(to->depth);
    if (to->model != from->model &&
        !(from->model == WEFT_MODEL_GRAY && to->model == WEFT_MODEL_RGB))
        loss += shared * LOST_COMPONENT >> (WEFT_MIN(from->depth, to->depth) - 1);
    if (to->model == WEFT_MODEL_GRAY && from->model != WEFT_MODEL_GRAY)
        loss += 2 * LOST_COMPONENT;
    if (from->has_alpha && !to->has_alpha)
        loss += LOST_COMPONENT;
    return loss;
}

/* Of a block that holds whole chroma samples in every format. */
static int block_bytes(const WeftFormat *format)
{
    size_t bytes = 0;
    for (int plane = 0; plane < format->planes; plane++)
        bytes += weft_format_row_bytes(format, plane, 4) *
                 (size_t)weft_format_plane_height(format, plane, 4);
    return (int)bytes;
}

static bool is_better(const WeftFormat *from, const WeftFormat *a, const WeftFormat *b)
{
    const int differences[] = {
        (b == from) - (a == from),
        conversion_loss(from, a) - conversion_loss(from, b),
        block_bytes(a) - block_bytes(b),
        component_count(a) - component_count(b),
        a->depth - b->depth,
    };
    for (size_t i = 0; i < WEFT_COUNT(differences); i++)
        if (differences[i])
            return differences[i] < 0;
    return false;
}

const WeftFormat *weft_format_best(const WeftFormat *from, const WeftFormat *const *candidates,
                                   size_t count)
{
    const WeftFormat *best = NULL;
    for (size_t i = 0; i < count; i++)
        if (candidates[i] && (!best || is_better(from, candidates[i], best)))
            best = candidates[i];
    return best;
}

/* How many traits of its layout `to` keeps, the ones that cost most to change first. */
static int likeness(const WeftFormat *from, const WeftFormat *to)
{
    return 4 * ((from->planes == 1) == (to->planes == 1)) +
           2 * (from->big_endian == to->big_endian) +
           (from->components[0].offset == to->components[0].offset);
}

const WeftFormat *weft_format_with_alpha(const WeftFormat *format)
{
    if (format->has_alpha)
        return format;
    const WeftFormat *best = NULL, *row;
    for (size_t i = 0; (row = weft_format_at(i)) != NULL; i++) {
        if (!row->has_alpha || row->model != format->model)
            continue;
        const bool tie = best && !is_better(format, best, row);
        if (!best || is_better(format, row, best) ||
            (tie && likeness(format, row) > likeness(format, best)))
            best = row;
    }
    return best;
}
