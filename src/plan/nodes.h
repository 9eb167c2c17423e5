/* The stages of a chain after the rewrite, which fixes every value, and on their way through the
 * schedule, which only orders the work. Node i is what became of the canvas's stage i. */
#ifndef WEFT_PLAN_NODES_H
#define WEFT_PLAN_NODES_H

#include "plan/canvas.h"

/* How a channel is stored. The real value that it stands for is `stored * scale + offset`. */
typedef struct WeftEdge {
    WeftType type;
    double scale, offset;
    WeftInterval stored;
    double error; /* How far that can be from what the canvas's stage gives. */
    int zeros;    /* How many low bits of an integer are always zero. */
} WeftEdge;

typedef enum WeftKeep {
    WEFT_KEEP_NOTHING, /* Unused, inlined, or not computed: an input, a past frame, or taps. */
    WEFT_KEEP_RING,    /* The few rows that its readers need next; on a GPU, a tile. */
    WEFT_KEEP_FRAME,   /* Whole, by a pass of its own. */
    WEFT_KEEP_OUTPUT
} WeftKeep;

/* The rows that a node makes in one step of its nest, counted in the order that it makes them. */
typedef struct WeftStepRows {
    int16_t first; /* Where a band that starts at this step begins. */
    int16_t fresh; /* Where any other carries on. */
    int16_t end;
} WeftStepRows;

typedef struct WeftNode {
    WeftStage stage; /* Owns its body. */
    const WeftStageNote *note;
    unsigned live; /* A bit per channel that is used. */
    WeftEdge edges[WEFT_MAX_CHANNELS];
    bool fixed; /* It computes in 16-bit lanes. */

    WeftKeep keep;
    uint32_t host;    /* The node that an inlined one, or taps, went into; else itself. */
    uint32_t history; /* How many earlier frames of it are read. */
    uint32_t nest;
    int32_t
        pads[2];  /* Copies of the edge before and after each row, so that windows need no clamp. */
    int32_t rows; /* That are stored. */
    bool upwards; /* Rows are made from the last to the first. */
    const WeftStepRows *steps;
    const char *placement; /* For people: where a GPU keeps it. */
} WeftNode;

/* One loop over rows. Threads take bands of its steps. */
typedef struct WeftNest {
    uint32_t steps;
    uint32_t root; /* The last node in it. */
} WeftNest;

typedef struct WeftNodes {
    WeftCanvas *canvas;
    WeftNode *items;
    uint32_t count;
    WeftNest *nests;
    uint32_t nest_count;
} WeftNodes;

/* The farthest that a row is padded; reads beyond it clamp instead. */
enum { WEFT_MAX_PAD = 512 };

/* Makes a node, still without a body, for each stage, and drops from the canvas's bodies whatever
 * no sink needs. */
WeftStatus weft_nodes_create(WeftCanvas *canvas, WeftNodes *nodes, WeftError *err);
void weft_nodes_release(WeftNodes *nodes);

/* Gives each node its body, in fixed point wherever the output stays within one code.
 * `float_span` is as in WeftChain. */
WeftStatus weft_nodes_rewrite(WeftNodes *nodes, double float_span, WeftError *err);

/* Says whether a node is cheaper to compute where it is read than to store. */
typedef WeftStatus (*WeftShouldInline)(const WeftNodes *nodes, uint32_t index, bool *answer,
                                       WeftError *err);
WeftStatus weft_cpu_should_inline(const WeftNodes *nodes, uint32_t index, bool *answer,
                                  WeftError *err);

/* Inlines what should be, and sets `keep`. Without a `should_inline`, nothing is fused. */
WeftStatus weft_nodes_inline(WeftNodes *nodes, WeftShouldInline should_inline, WeftError *err);

/* What the kept nodes cost for a frame, as in WeftPlanInfo. */
WeftStatus weft_nodes_work(const WeftNodes *nodes, double *work, WeftError *err);

/* Whether the node is kept, and reads stage `source`. */
bool weft_node_reads(const WeftNode *node, uint32_t source);
/* The channels that are read at the place of READ `first`, or 0 if an earlier READ is there. */
unsigned weft_body_channels_at(const WeftIr *body, WeftValue first);

/* Replaces the costly functions of one code, or of x, in a node's body with tables. */
WeftStatus weft_node_tabulate(WeftNodes *nodes, uint32_t index, WeftError *err);
/* The same for those of a pass's optimised kernel that also depend on its parameters. */
WeftStatus weft_kernel_tabulate(WeftIr **kernel, WeftError *err);

/* A costly function of one code and of what is fixed for a frame, which a GPU's groups look up. */
typedef struct WeftCurve {
    WeftValue code;       /* 0 if the value is no such function. */
    int32_t low, entries; /* Of the code. */
    uint32_t array;       /* The kernel's. */
} WeftCurve;

/* Gives one for each value of a node's body, or NULL if it has none. The caller calls free(). */
WeftStatus weft_node_curves(const WeftNodes *nodes, uint32_t index, WeftCurve **out,
                            WeftError *err);

/* Puts the stored nodes in nests, and works out their rings and the rows of each step. */
WeftStatus weft_nodes_schedule(WeftNodes *nodes, WeftError *err);

/* A node that reads down its source's columns makes this many rows in one loop, whose reads are
 * then neighbours in memory. */
enum { WEFT_BLOCK_ROWS = 8 };
bool weft_read_is_of_columns(const WeftIr *body, const WeftInst *read);
bool weft_body_reads_columns(const WeftIr *body);
bool weft_node_works_in_blocks(const WeftNode *node);

/* The node whose rows a read of `index` comes from: the source of taps, or itself. */
uint32_t weft_nodes_stored(const WeftNodes *nodes, uint32_t index);

/* Whether two sinks read, at any remove, from one ring. `reached` has room for a byte per node. */
bool weft_sinks_meet(const WeftNodes *nodes, uint32_t a, uint32_t b, uint8_t *reached);

typedef struct WeftNodePlace {
    const WeftNodes *nodes;
    uint32_t index;
} WeftNodePlace;

/* Range hints for a node's body; `user` is a WeftNodePlace. */
bool weft_node_hint(void *user, const WeftIr *ir, const WeftInst *inst, WeftInterval *out);

/* The ranges of a node's values, or NULL when memory runs out. The caller calls free(). */
WeftInterval *weft_node_ranges(const WeftNodes *nodes, uint32_t index);

/* Whether `value` is plain arithmetic on one of the pixel's coordinates alone. If it is, and `out`
 * is not NULL, that becomes its value at `position`. */
bool weft_value_along(const WeftIr *body, WeftValue value, uint32_t axis, int32_t position,
                      WeftScalar *out);

#endif
