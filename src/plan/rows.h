/* Which part of another node each part of a node reads. */
#ifndef WEFT_PLAN_ROWS_H
#define WEFT_PLAN_ROWS_H

#include "plan/nodes.h"

typedef struct WeftRowSpan {
    int32_t low, high; /* Both included; empty if low > high. */
} WeftRowSpan;

WeftRowSpan weft_span_union(WeftRowSpan a, WeftRowSpan b);

/* Fills `spans`, which has an entry per row of `reader`. Reads through taps count as reads of
 * their source. */
WeftStatus weft_node_rows_read(const WeftNodes *nodes, uint32_t reader, uint32_t source,
                               WeftRowSpan *spans, WeftError *err);

typedef struct WeftArea {
    WeftRowSpan along[2];
} WeftArea;

/* The same for `count` rectangles of `reader`, and along either axis of `source`. */
WeftStatus weft_node_spans_read(WeftNodePlace reader, uint32_t source, uint32_t axis,
                                const WeftArea *areas, size_t count, WeftRowSpan *spans,
                                WeftError *err);

#endif
