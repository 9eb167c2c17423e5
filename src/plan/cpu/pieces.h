/* Cuts a node's grid into rectangles inside which its tests of position always go the same way. A
 * border, a side-by-side picture or a small overlay then costs only what each part needs. */
#ifndef WEFT_PLAN_CPU_PIECES_H
#define WEFT_PLAN_CPU_PIECES_H

#include "plan/nodes.h"

typedef struct WeftPiece {
    int32_t from[2], to[2]; /* `to` is not included. */
    WeftIr *body;           /* The node's, simplified for this rectangle. */
    WeftInterval *ranges;
} WeftPiece;

/* Gives the piece a copy of `body`, simplified if the piece is less than what that was made for. */
WeftStatus weft_piece_specialise(WeftNodePlace place, const WeftIr *body, bool narrower,
                                 WeftPiece *piece, WeftError *err);
void weft_piece_release(WeftPiece *piece);

/* In rows from the top, each from the left. */
typedef struct WeftPieces {
    WeftPiece *items;
    size_t count, capacity;
} WeftPieces;

/* Release `*out` also after a failure. */
WeftStatus weft_node_pieces(const WeftNodes *nodes, uint32_t index, WeftPieces *out,
                            WeftError *err);
void weft_pieces_release(WeftPieces *pieces);

#endif
