/* What the parts of the LLVM emitter share. It sees a kernel with a workgroup of 1, 1, 1: scalar
 * code, in which each EACH becomes a loop over vectors. */
#ifndef WEFT_ZETA_EMIT_LLVM_EMITTER_H
#define WEFT_ZETA_EMIT_LLVM_EMITTER_H

#include "zeta/emit/llvm.h"
#include "zeta/emit/llvm/writer.h"
#include "zeta/ir/ops.h"
#include "zeta/ir/passes.h"
#include "zeta/ir/sums.h"

enum {
    WEFT_MAX_LANES = 64,
    WEFT_MAX_VECTOR_BYTES = WEFT_MAX_LANES * 8,
    WEFT_MAX_BUNDLE = 8,
    WEFT_MAX_TRIAL = 12,
    WEFT_PICK_ZERO = -1
};

/* Consecutive elements that may be read. */
typedef struct WeftSpan {
    WeftLl address;
    int length, size;
} WeftSpan;

/* Which element of a span each lane wants. Loads that share the span want the same ones, moved by
 * up to `before` down and `after` up. */
typedef struct WeftPicks {
    WeftSpan span;
    const int32_t *at; /* May hold WEFT_PICK_ZERO. */
    int count, before, after;
} WeftPicks;

/* Loads, or stores, of one array whose indices differ by small constants. */
typedef struct WeftBundle {
    WeftValue members[WEFT_MAX_BUNDLE];
    int32_t distances[WEFT_MAX_BUNDLE]; /* From the first member's index. */
    int count;
    int32_t low, high; /* Of the distances. */
} WeftBundle;

/* An IR value as it was last emitted. It is uniform if `reg` is a scalar, a pattern if it also has
 * `offsets`, and varying if `reg` is a vector. A VAR has only a slot. */
typedef struct WeftLanes {
    WeftLl reg;
    const int32_t *offsets; /* Lane i is reg + offsets[i], modulo 2^32. */
    int align;              /* A 32-bit scalar `reg` is a multiple of 2^align. */
    WeftSlot slot;
    WeftLl spread; /* A uniform from before the EACH, in every lane. */

    /* Other forms of a varying integer, where they come at no cost. */
    WeftLl wide;             /* The same number in wider lanes. */
    WeftLl loose;            /* Wider, signed lanes that give it when they are saturated. */
    const WeftPicks *origin; /* It is these elements of memory that the EACH does not write. */

    WeftLl halves[2]; /* Of a bool from lanes that fill two registers. */
    WeftLl words;     /* Of a gathered load: each element, with those after it in its four bytes. */

    bool done;                /* An access that another member of its bundle makes. */
    const WeftBundle *stores; /* On the last of a bundle of stores. */
} WeftLanes;

/* Values that have been written again in another form, which is right where `holds` is. */
typedef struct WeftTrial {
    WeftValue values[WEFT_MAX_TRIAL];
    WeftLanes saved[WEFT_MAX_TRIAL];
    int count;
    WeftLl holds; /* No value if it always is. */
} WeftTrial;

/* What is known of an instruction before any code is written. */
typedef struct WeftFacts {
    uint8_t widen_to; /* All its users widen it, to at least this many bytes; else 0 or its size. */
    bool is_steady;   /* In its EACH it grows by `slope` each turn, while the guards hold. */
    bool is_guarded;  /* An access that is then in range, or a comparison that is then decided. */
    bool is_shape;    /* It is likely to be a pattern. */
    int32_t slope;
    int depth; /* Operations in the longest chain of its EACH that leads to it. */
    WeftValue last_use;
    WeftLl row; /* Of an access: its address, but for the one term of its index that varies. */
} WeftFacts;

/* The rows of a BUFFER that a short loop goes through. The slots hold addresses, as i64. */
typedef struct WeftAhead {
    WeftValue access; /* That loop's; 0 if they are not fetched ahead. */
    int64_t bytes;
    WeftSlot last, step, next;
} WeftAhead;

typedef struct WeftArrayPlace {
    WeftLl address, length; /* The length is an i32. */
    WeftLl last_word;       /* Of a BUFFER: the last index from which four bytes may be read. */
    WeftValue each;         /* A PRIVATE array's EACH, or 0. */
    bool is_written;
    WeftAhead ahead;
} WeftArrayPlace;

/* The EACH being emitted. */
typedef struct WeftEach {
    WeftValue at; /* 0 outside. */
    int lanes;    /* 0 in scalar code. */
    int mask_bits;
    bool trusts_guards;
    bool is_long_chain;
    bool is_rare; /* This copy of the body should be small rather than fast. */
    /* With constant bounds: vector number `turn` starts at min(begin + turn * lanes, last). */
    WeftLl turn;
    int32_t begin, last;
} WeftEach;

typedef struct WeftEmitter {
    WeftWriter *w;
    const WeftIr *ir;
    const WeftIsa *isa;
    WeftValue *partners;
    WeftInterval *ranges;
    WeftSum *sums;
    uint8_t *spread;
    WeftFacts *facts;
    WeftLanes *values;
    WeftArrayPlace *arrays;

    WeftLl *params, group_id[3], group_count[3], cancel;
    WeftLabel quit;
    WeftLl zeros, sink;     /* What an access that is out of range reads and writes. */
    WeftLl lane_buffers[3]; /* For vectors that a loop takes apart. */

    bool spills; /* Enough that an aligned stack is worth the register that it costs. */

    WeftEach each;
    WeftLl mask; /* All ones in the active lanes, of which there is one; no value if all are. */
} WeftEmitter;

/* lanes.c: uniform values, patterns and vectors. */
WeftLlType weft_emit_type(WeftType type, int lanes);
int weft_emit_size(WeftType type);
bool weft_lanes_uniform(const WeftLanes *value);
WeftLl weft_emit_vector(WeftEmitter *e, WeftValue value); /* A scalar in scalar code. */
/* The EACH's counter, where `first` - `phase` is a multiple of 2^align. */
WeftLanes weft_emit_counter(WeftEmitter *e, WeftLl first, int phase, int align);
bool weft_emit_pattern(WeftEmitter *e, WeftValue at); /* False if the result is no pattern. */
int weft_emit_alignment(const WeftEmitter *e, WeftValue at);
/* The least and the greatest of a pattern's offsets. */
void weft_emit_extent(const WeftEmitter *e, const WeftLanes *pattern, int32_t *low, int32_t *high);
int weft_trailing_zeros(uint32_t value);
bool weft_emit_within(const WeftEmitter *e, WeftValue value, double low, double high);

/* arithmetic.c, convert.c and fused.c */
void weft_emit_arithmetic(WeftEmitter *e, WeftValue at);
void weft_emit_cast(WeftEmitter *e, WeftValue at);
bool weft_emit_packed_bytes(WeftEmitter *e, WeftValue at); /* False if it is no such word. */
bool weft_emit_fused(WeftEmitter *e, WeftValue at);        /* False if that would change a bit. */
bool weft_emit_two_products(WeftEmitter *e, WeftValue at); /* False if it is no such sum. */
int weft_emit_truth(WeftLl condition);                     /* 1 or 0 for a constant, else -1. */
/* Signed lanes, saturated to `bits`. */
WeftLl weft_emit_saturate(WeftEmitter *e, WeftLl value, int bits, bool to_signed);

/* simd.c: instructions that LLVM cannot be relied on to find. Each works within 16 bytes. */
typedef enum WeftSimdOp {
    WEFT_SIMD_SHUFFLE_BYTES, /* An index with its top bit set gives zero. */
    WEFT_SIMD_MUL_Q15,       /* Saturates on NEON. */
    WEFT_SIMD_MUL_HIGH,
    WEFT_SIMD_MUL_ADD_PAIRS,
    WEFT_SIMD_ADD_PAIRS, /* Of 32-bit lanes. */
    WEFT_SIMD_PACK_I8,
    WEFT_SIMD_PACK_U8,
    WEFT_SIMD_PACK_I16,
    WEFT_SIMD_PACK_U16,
    WEFT_SIMD_COUNT
} WeftSimdOp;

bool weft_simd_has(const WeftEmitter *e, WeftSimdOp op, WeftLl operand);
WeftLl weft_simd(WeftEmitter *e, WeftSimdOp op, WeftLl a, WeftLl b);
WeftSimdOp weft_simd_pack(int to_bits, bool to_signed);
/* Saturates 2 or 4 vectors of signed lanes, so that each lane holds one element of every one. */
WeftLl weft_simd_pack_channels(WeftEmitter *e, const WeftLl *channels, int count, bool to_signed);
/* Byte i is the one at picks[i] of its own 16, or zero for WEFT_PICK_ZERO. */
WeftLl weft_simd_pick_bytes(WeftEmitter *e, WeftLl bytes, const int32_t *picks);
/* Each four 32-bit lanes are picked from the same four of `a` (0 to 3) and of `b` (4 to 7). */
WeftLl weft_simd_pick_quads(WeftEmitter *e, WeftLl a, WeftLl b, const int32_t picks[4]);

/* control.c */
void weft_emit_range(WeftEmitter *e, WeftValue begin, WeftValue end);
void weft_emit_value(WeftEmitter *e, WeftValue at); /* Any instruction but a region's. */
void weft_emit_poll_cancel(WeftEmitter *e);
WeftLl weft_emit_active(WeftEmitter *e); /* The mask as bools. */

/* each.c and guards.c */
void weft_emit_each(WeftEmitter *e, WeftValue at);
bool weft_emit_find_guards(WeftEmitter *e, WeftValue each); /* False if there are none. */
/* For how many turns from `first`, up to the i64 `limit`, the guards hold. */
WeftLl weft_emit_guarded_turns(WeftEmitter *e, WeftValue each, WeftLl first, WeftLl limit);
WeftLanes weft_emit_guarded_value(WeftEmitter *e, WeftValue at);

/* stagger.c, for an EACH with constant bounds and no guards. */
enum { WEFT_MAX_LEGS = 3 };

typedef struct WeftLegs {
    WeftValue starts[WEFT_MAX_LEGS + 1]; /* And then the body's end. */
    int count;
    int *costs;    /* Of the body up to each value. */
    bool *is_work; /* For each value: one leg makes it, rather than each that needs it. */
} WeftLegs;

bool weft_emit_is_long_chain(const WeftEmitter *e, WeftValue each);      /* It may get legs. */
bool weft_emit_find_legs(WeftEmitter *e, int64_t turns, WeftLegs *legs); /* False if none help. */
void weft_emit_staggered_turns(WeftEmitter *e, const WeftLegs *legs, int64_t turns, int align);

/* prefetch.c */
void weft_emit_prepare_prefetch(WeftEmitter *e);        /* At the kernel's start. */
void weft_emit_note_rows(WeftEmitter *e);               /* After weft_emit_rows(). */
void weft_emit_prefetch(WeftEmitter *e, int64_t turns); /* In each turn of a staggered loop, */
void weft_emit_pass_row(WeftEmitter *e);                /* and after it. */

/* clamps.c. The first two make `value` a pattern, or uniform, if they can; the third repeats its
 * vector arithmetic here, so that other paths need not do it. Each lasts until it is undone. */
bool weft_emit_try_inside(WeftEmitter *e, WeftTrial *trial, WeftValue value);
bool weft_emit_try_beyond(WeftEmitter *e, WeftTrial *trial, WeftValue value);
void weft_emit_again(WeftEmitter *e, WeftTrial *trial, WeftValue value);
void weft_emit_undo(WeftEmitter *e, WeftTrial *trial);
/* Compares a pattern with a uniform in narrow lanes, by the signed test `name`, if it can. */
bool weft_emit_edge_test(WeftEmitter *e, WeftValue at, const char *name);

/* tables.c, word_tables.c and gathers.c */
bool weft_emit_is_word_table(const WeftEmitter *e, WeftValue load);
WeftLl weft_emit_look_up_words(WeftEmitter *e, WeftValue load);
bool weft_emit_can_permute(const WeftEmitter *e, WeftValue load, int lanes);
WeftValue weft_emit_narrowest(const WeftEmitter *e, WeftValue index);
WeftLl weft_emit_permute(WeftEmitter *e, WeftValue load);
WeftLl weft_emit_last_word(WeftEmitter *e, uint32_t array);
void weft_emit_scattered_load(WeftEmitter *e, WeftValue at);

/* memory.c: single elements, and lane by lane. */
WeftLlType weft_emit_element(const WeftEmitter *e, uint32_t array, int lanes); /* As integers. */
WeftLl weft_emit_stored_form(WeftEmitter *e, WeftLl value);
WeftLl weft_emit_loaded_form(WeftEmitter *e, WeftLl bits, WeftType type);
bool weft_emit_in_range(const WeftEmitter *e, WeftValue access); /* In every lane. */
bool weft_emit_is_per_lane(const WeftEmitter *e, uint32_t array);
bool weft_emit_has_slack(const WeftEmitter *e, uint32_t array);
/* Of element `index`, which is in range, as lane `lane` sees the array. */
WeftLl weft_emit_address(WeftEmitter *e, uint32_t array, WeftLl index, WeftLl lane);
WeftLl weft_emit_address_from(WeftEmitter *e, uint32_t array, WeftLl base, WeftLl index,
                              WeftLl lane);
/* Through lane buffer `buffer`: spill() puts a vector there, lane() reads one of its lanes. */
void weft_emit_spill(WeftEmitter *e, int buffer, WeftLl vector);
WeftLl weft_emit_lane(WeftEmitter *e, int buffer, WeftLlType type, WeftLl lane);
/* The access `at` with these indices, checked, in a compact loop. Gives what it loads. */
WeftLl weft_emit_lane_loop(WeftEmitter *e, WeftValue at, WeftLl indices);
void weft_emit_access(WeftEmitter *e, WeftValue at);
void weft_emit_clear(WeftEmitter *e, WeftLl address, uint64_t bytes); /* Rounded up to 64. */

/* bundles.c, loads.c and stores.c: accesses as vectors. */
WeftBundle weft_emit_find_bundle(const WeftEmitter *e, WeftValue first, int reach, int limit);
void weft_emit_rows(WeftEmitter *e); /* Before the EACH: sets the `row` of its accesses. */
/* `span` starts at offset `low` of the first member's pattern. Unless the result is 0, code goes on
 * only if they are all in range and `also` holds, and otherwise goes to the label returned. */
WeftLabel weft_emit_span(WeftEmitter *e, const WeftBundle *bundle, int64_t low, WeftLl also,
                         WeftSpan *span);
WeftLl weft_emit_member_indices(WeftEmitter *e, const WeftBundle *bundle, int member);
void weft_emit_deliver(WeftEmitter *e, WeftValue load, WeftLl bits); /* May be zero-extended. */
void weft_emit_load(WeftEmitter *e, WeftValue at);
void weft_emit_store(WeftEmitter *e, WeftValue at);

/* shuffles.c */
/* The picked elements, zero-extended to `bytes` each. Reads nothing outside the span. */
WeftLl weft_emit_picks(WeftEmitter *e, const WeftPicks *picks, int bytes);
/* Reads `width` (1, 2 or 4) 32-bit words at each address; columns[k] has word k of every one. */
void weft_emit_columns(WeftEmitter *e, const WeftLl *addresses, int count, int width,
                       WeftLl *columns);
WeftLl weft_emit_gather(WeftEmitter *e, const WeftLl *addresses, int count, int bits);

/* taps.c */
void weft_emit_taps(WeftEmitter *e, WeftValue at);

#endif
