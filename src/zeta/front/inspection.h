/* Building a program so that it tells what it does: the values of its `let`s, or its first fault.
 *
 * Each closure that makes an image has a sheet, and so has the code outside them. A filter's sheet
 * becomes one more stage of i32, and a buffer kernel's one more Vec. They hold words, which the
 * functions here turn back into text. */
#ifndef WEFT_ZETA_FRONT_INSPECTION_H
#define WEFT_ZETA_FRONT_INSPECTION_H

#include "zeta/front/zeta.h"

/* A fault is a code, which is never 0, and its operands. */
enum { WEFT_FAULT_WORDS = 4, WEFT_FAULT_RANK_SHIFT = 20 };

/* The words of a checked buffer kernel's Vec, which starts as zeros. */
enum {
    WEFT_FAULT_GROUP = WEFT_FAULT_WORDS, /* The complement of the lowest group with a fault. */
    WEFT_FAULT_INVOCATION,
    WEFT_FAULT_KERNEL_WORDS = WEFT_FAULT_INVOCATION + 3
};

typedef struct WeftSheet {
    /* When checking, the stage gives a fault or zeros for each pixel. When probing, it is one row
     * of `words`. Stage 0 is none: nothing was noted. */
    uint32_t stage, words;
    int32_t size[2];   /* Of its image; zero for the code outside closures. */
    int32_t whole[2];  /* Of the filter's result. */
    const char *plane; /* As "U", or NULL. */

    /* For the planner. */
    const char *filter;
    uint32_t offset;
    bool is_switched;
    WeftUniform on;
} WeftSheet;

/* Set `is_probe` and `at`, and zero the rest. It points into the programs that it was given to. */
typedef struct WeftInspection {
    bool is_probe;
    uint32_t at[3];   /* A pixel of the filter's result, or an invocation. */
    int32_t whole[2]; /* The size of that result; set before each filter is built. */

    WeftSheet *sheets;
    struct WeftSite *sites;
    size_t sheet_count, sheet_capacity, site_count, site_capacity;
    uint32_t stage_count;
    WeftArena arena;
} WeftInspection;

void weft_inspection_release(WeftInspection *inspection);

/* A filter is inspected if its pipeline's `inspection` is set. A buffer kernel is built by this,
 * with one sheet, whose words are a last `mut Vec<u32>`. Both fail with a diagnostic for a fault in
 * a constant. */
WeftStatus weft_zeta_inspect_kernel(const WeftZeta *zeta, WeftInspection *inspection, WeftIr **out,
                                    WeftError *err);

/* Appends a line for each value of a sheet, and of those made within it. Each sheet's words are at
 * its `offset`. */
void weft_inspection_print(const WeftInspection *inspection, size_t sheet, const uint32_t *words,
                           WeftText *out);

/* Of two faults, the one of lower rank was made first. */
static inline uint32_t weft_fault_rank(uint32_t code)
{
    return code >> WEFT_FAULT_RANK_SHIFT;
}

/* These give WEFT_FAILED and the diagnostic. */
WeftStatus weft_inspection_fail_at_pixel(const WeftInspection *inspection, const uint32_t *fault,
                                         const int32_t pixel[2], int64_t frame, WeftError *err);
WeftStatus weft_inspection_fail_in_kernel(const WeftInspection *inspection, const uint32_t *words,
                                          WeftError *err);

#endif
