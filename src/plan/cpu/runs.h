/* Cuts a piece's rows at columns that are known only when it runs, as the edges of a moving overlay
 * are. Pieces do the same for the cuts that are known when planning. */
#ifndef WEFT_PLAN_CPU_RUNS_H
#define WEFT_PLAN_CPU_RUNS_H

#include "plan/cpu/pieces.h"

/* Runs are whole blocks of this many columns, from the piece's first, so vectors stay whole. */
enum { WEFT_RUN_BLOCK = 32 };

/* The outputs of `bounds`, in blocks. They need not be in order, nor within the piece. */
enum { WEFT_RUN_TOUCHED, WEFT_RUN_CORE, WEFT_RUN_CORE_END, WEFT_RUN_TOUCHED_END };

/* Each has the piece's rectangle. Between the core and what is outside, the piece itself runs. */
typedef struct WeftRuns {
    WeftPiece bounds;  /* Does not depend on x. Its body is NULL if there is nothing to cut. */
    WeftPiece core;    /* For where the test holds and no moving read meets an edge. */
    WeftPiece outside; /* For where the test fails. Its body is NULL if there is no test. */
    bool whole_rows;   /* Either all of a row is touched and in the core, or none of it is. */
} WeftRuns;

/* Release `*out` also after a failure. */
WeftStatus weft_piece_runs(WeftNodePlace place, const WeftPiece *piece, WeftRuns *out,
                           WeftError *err);
void weft_runs_release(WeftRuns *runs);

#endif
