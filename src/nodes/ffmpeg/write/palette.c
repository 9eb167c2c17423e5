/* Palettes by median cut. Colours are counted in cells, the box of cells that strays furthest from
 * its mean is split at that mean until the palette is full, and each box gives its mean. */
#include "nodes/ffmpeg/write/palette.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { ENTRIES = AVPALETTE_COUNT, CELLS = 1 << 16, SLOTS = 4 * ENTRIES, CLEAR = ENTRIES - 1 };
#define OPAQUE 0xFF000000U

typedef struct Cell {
    uint64_t sums[3];
    uint32_t count;
    uint8_t entry;
} Cell;

typedef struct Box {
    size_t first, end; /* In `used`. */
    double mean[3], error;
    int axis; /* Along which the error is greatest. */
} Box;

typedef struct WeftAvPaletteWork {
    /* GIF's encoder learns from the first frame which entry is clear, so that never changes. */
    size_t capacity;
    uint32_t colours[ENTRIES], first_colours[ENTRIES];
    size_t count;
    bool has_first, has_changed;
    uint16_t slots[SLOTS]; /* A hash table of `colours`: the entry plus one, or 0. */

    Cell cells[CELLS];
    uint16_t used[CELLS];
    Box boxes[ENTRIES];
} Work;

static const uint32_t *row_of(const AVFrame *frame, int y)
{
    return (const uint32_t *)(const void *)(frame->data[0] + (ptrdiff_t)y * frame->linesize[0]);
}

static bool is_clear(uint32_t pixel)
{
    return pixel < 0x80000000U;
}

/* Adds the colour if it is new; -1 if there is no room for that. */
static int entry_of(Work *work, uint32_t colour)
{
    size_t slot = (colour * 2654435761U) >> 22;
    for (; work->slots[slot]; slot = (slot + 1) % SLOTS)
        if (work->colours[work->slots[slot] - 1] == colour)
            return work->slots[slot] - 1;
    if (work->count == work->capacity)
        return -1;
    work->colours[work->count++] = colour;
    work->slots[slot] = (uint16_t)work->count;
    return (int)work->count - 1;
}

static void forget_colours(Work *work)
{
    work->count = 0;
    memset(work->slots, 0, sizeof work->slots);
    for (size_t i = 0; i < ENTRIES; i++)
        work->colours[i] = i < work->capacity ? OPAQUE : 0;
}

static bool map_exactly(Work *work, const AVFrame *from, AVFrame *to)
{
    for (int y = 0; y < from->height; y++) {
        const uint32_t *row = row_of(from, y);
        uint8_t *entries = to->data[0] + (ptrdiff_t)y * to->linesize[0];
        for (int x = 0; x < from->width; x++) {
            const int entry = is_clear(row[x]) && work->capacity < ENTRIES
                                  ? CLEAR
                                  : entry_of(work, row[x] | OPAQUE);
            if (entry < 0)
                return false;
            entries[x] = (uint8_t)entry;
        }
    }
    return true;
}

static size_t cell_of(uint32_t pixel)
{
    return (pixel >> 8 & 0xF800) | (pixel >> 5 & 0x7E0) | (pixel >> 3 & 0x1F);
}

static size_t count_cells(Work *work, const AVFrame *from)
{
    size_t used = 0;
    for (int y = 0; y < from->height; y++) {
        const uint32_t *row = row_of(from, y);
        for (int x = 0; x < from->width; x++) {
            if (is_clear(row[x]) && work->capacity < ENTRIES)
                continue;
            Cell *cell = &work->cells[cell_of(row[x])];
            if (cell->count++ == 0)
                work->used[used++] = (uint16_t)cell_of(row[x]);
            for (int c = 0; c < 3; c++)
                cell->sums[c] += row[x] >> (8 * c) & 0xFF;
        }
    }
    return used;
}

static Box measure(const Work *work, size_t first, size_t end)
{
    Box box = {.first = first, .end = end};
    double count = 0, sums[3] = {0}, squares[3] = {0};
    for (size_t i = first; i < end; i++) {
        const Cell *cell = &work->cells[work->used[i]];
        count += cell->count;
        for (int c = 0; c < 3; c++) {
            sums[c] += (double)cell->sums[c];
            squares[c] += (double)cell->sums[c] * (double)cell->sums[c] / cell->count;
        }
    }
    for (int c = 0; c < 3; c++) {
        box.mean[c] = sums[c] / count;
        const double error = squares[c] - sums[c] * box.mean[c];
        if (end - first > 1 && error > box.error) {
            box.error = error;
            box.axis = c;
        }
    }
    return box;
}

/* Returns where the cells above the mean now begin, leaving at least one on each side. */
static size_t partition(Work *work, const Box *box)
{
    size_t middle = box->first;
    for (size_t i = box->first; i < box->end; i++) {
        const uint16_t index = work->used[i];
        const Cell *cell = &work->cells[index];
        if ((double)cell->sums[box->axis] <= box->mean[box->axis] * cell->count) {
            work->used[i] = work->used[middle];
            work->used[middle++] = index;
        }
    }
    return WEFT_MIN(WEFT_MAX(middle, box->first + 1), box->end - 1);
}

static void choose_colours(Work *work, size_t used)
{
    Box *boxes = work->boxes;
    size_t count = 1;
    boxes[0] = measure(work, 0, used);
    for (; count < work->capacity; count++) {
        Box *worst = boxes;
        for (size_t i = 1; i < count; i++)
            worst = boxes[i].error > worst->error ? &boxes[i] : worst;
        if (worst->error <= 0)
            break;
        const size_t middle = partition(work, worst);
        boxes[count] = measure(work, middle, worst->end);
        *worst = measure(work, worst->first, middle);
    }
    forget_colours(work);
    for (size_t i = 0; i < count; i++) {
        uint32_t colour = OPAQUE;
        for (int c = 0; c < 3; c++)
            colour |= (uint32_t)(boxes[i].mean[c] + 0.5) << (8 * c);
        const int entry = entry_of(work, colour);
        for (size_t k = boxes[i].first; k < boxes[i].end; k++)
            work->cells[work->used[k]] = (Cell){.entry = (uint8_t)entry};
    }
}

static void map_nearly(Work *work, const AVFrame *from, AVFrame *to)
{
    choose_colours(work, count_cells(work, from));
    for (int y = 0; y < from->height; y++) {
        const uint32_t *row = row_of(from, y);
        uint8_t *entries = to->data[0] + (ptrdiff_t)y * to->linesize[0];
        for (int x = 0; x < from->width; x++)
            entries[x] = is_clear(row[x]) && work->capacity < ENTRIES
                             ? CLEAR
                             : work->cells[cell_of(row[x])].entry;
    }
}

/* Whether some pixel is wholly clear; `*partly` is set if some is neither that nor opaque. */
static bool survey_alpha(const AVFrame *from, bool *partly)
{
    bool clear = false;
    for (int y = 0; y < from->height; y++) {
        const uint32_t *row = row_of(from, y);
        for (int x = 0; x < from->width; x++) {
            clear |= is_clear(row[x]);
            *partly |= row[x] < OPAQUE && row[x] >> 24;
        }
    }
    return clear;
}

/* The clear entry is given up only for an opaque picture that has exactly a palette's colours. */
static void choose_capacity(Work *work, const AVFrame *from, AVFrame *to, bool has_clear)
{
    work->capacity = ENTRIES;
    forget_colours(work);
    const bool needs_all = !has_clear && map_exactly(work, from, to) && work->count == ENTRIES;
    work->capacity = needs_all ? ENTRIES : ENTRIES - 1;
    forget_colours(work);
}

int weft_av_palette_apply(WeftAvPalette *palette, const AVFrame *from, AVFrame *to)
{
    if (!palette->work && !(palette->work = calloc(1, sizeof *palette->work)))
        return AVERROR(ENOMEM);
    Work *work = palette->work;
    const bool has_clear = survey_alpha(from, &palette->lost_alpha);
    if (!work->has_first || !palette->is_for_gif)
        choose_capacity(work, from, to, has_clear);
    palette->lost_alpha |= has_clear && work->capacity == ENTRIES;

    /* A palette that stays lets the encoder write only what has moved. */
    if (!map_exactly(work, from, to)) {
        forget_colours(work);
        if (!map_exactly(work, from, to)) {
            map_nearly(work, from, to);
            palette->lost_colours = true;
        }
    }
    uint32_t colours[ENTRIES];
    memcpy(colours, work->colours, sizeof colours);
    if (!work->has_first)
        memcpy(work->first_colours, colours, sizeof colours);
    work->has_first = true;
    /* If the first palette came back, the encoder would compare its entries with those of the last
     * frame, which mean other colours. GIF stores no alpha, so this tells them apart for free. */
    work->has_changed |= memcmp(work->first_colours, colours, sizeof colours) != 0;
    if (palette->is_for_gif && work->has_changed)
        colours[0] -= 1U << 24;
    memcpy(to->data[1], colours, sizeof colours);
    return 0;
}

void weft_av_palette_release(WeftAvPalette *palette)
{
    free(palette->work);
    palette->work = NULL;
}
