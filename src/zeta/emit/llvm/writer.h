/* Writing one function in LLVM's text. It knows nothing of our IR. Once memory runs out it goes on
 * harmlessly, so callers check once, at the end. */
#ifndef WEFT_ZETA_EMIT_LLVM_WRITER_H
#define WEFT_ZETA_EMIT_LLVM_WRITER_H

#include <stdint.h>

#include "base/memory.h"
#include "base/text.h"

enum {
    WEFT_LL_MAX_ELEMENTS = 1024, /* In a vector. */
    WEFT_LL_TABLE_SLACK = 128    /* Zero bytes after each table. */
};

typedef struct WeftLlType {
    char kind; /* 'i', 'f' or 'p'; 0 for no value. */
    uint8_t bits;
    uint16_t lanes; /* 0 for a scalar. */
} WeftLlType;

/* An operand: a constant if it has `text`, else register `id`. A zeroed one is no value. */
typedef struct WeftLl {
    WeftLlType type;
    uint32_t id;
    const char *text;
} WeftLl;

typedef uint32_t WeftLabel;

typedef struct WeftWriter {
    WeftText globals, declarations;
    WeftText slots, body; /* The function's allocas, and the rest of it. */
    WeftArena arena;
    struct WeftLlTable *tables;
    uint32_t last_id;
    bool failed;
} WeftWriter;

void weft_writer_release(WeftWriter *w);
bool weft_writer_failed(const WeftWriter *w);
/* Zeroed, and lives as long as the writer. NULL when memory runs out. */
void *weft_ll_alloc(WeftWriter *w, size_t count, size_t size);

WeftLlType weft_ll_ints(int bits, int lanes);
WeftLlType weft_ll_pointer(void);
int weft_ll_bytes(WeftLl value);

/* Write one instruction, with or without a result. In `format`, $v is a WeftLl with its type, $n
 * one without, $t a WeftLlType, $l a WeftLabel, $d an int and $s a string. */
WeftLl weft_ll_op(WeftWriter *w, WeftLlType type, const char *format, ...);
void weft_ll_do(WeftWriter *w, const char *format, ...);

/* Constants. The first two fill every lane. */
WeftLl weft_ll_int(WeftWriter *w, WeftLlType type, int64_t value);
WeftLl weft_ll_float(WeftWriter *w, WeftLlType type, double value);
WeftLl weft_ll_list(WeftWriter *w, WeftLlType type, const int32_t *values);
WeftLl weft_ll_i32(WeftWriter *w, int64_t value);
WeftLl weft_ll_iota(WeftWriter *w, int lanes); /* 0, 1, 2... as i32. */
WeftLl weft_ll_zero(WeftLlType type);
/* The address of a copy of `data`, on a 64-byte boundary. Equal tables are shared. */
WeftLl weft_ll_table(WeftWriter *w, const void *data, size_t size);

/* `name` is LLVM's, as "add", "icmp ult" or "zext". */
WeftLl weft_ll_binary(WeftWriter *w, const char *name, WeftLl a, WeftLl b);
WeftLl weft_ll_with(WeftWriter *w, const char *name, WeftLl a, int64_t b);
WeftLl weft_ll_compare(WeftWriter *w, const char *name, WeftLl a, WeftLl b);
WeftLl weft_ll_select(WeftWriter *w, WeftLl condition, WeftLl yes, WeftLl no);
WeftLl weft_ll_convert(WeftWriter *w, const char *name, WeftLl a, WeftLlType type);
WeftLl weft_ll_resize(WeftWriter *w, WeftLl a, int bits, bool is_signed);
/* The same bytes as a vector of elements of another kind or size; a scalar stays one. */
WeftLl weft_ll_view(WeftWriter *w, WeftLl a, char kind, int bits);
WeftLl weft_ll_call(WeftWriter *w, WeftLlType type, const char *name, int count,
                    const WeftLl *args);
/* llvm.NAME, overloaded on the type of `a`, which is also the result's. `b` may be no value. */
WeftLl weft_ll_intrinsic(WeftWriter *w, const char *name, WeftLl a, WeftLl b);
WeftLl weft_ll_reduce(WeftWriter *w, const char *name, WeftLl bools); /* "or" or "and". */

WeftLl weft_ll_splat(WeftWriter *w, WeftLl scalar, int lanes);
WeftLl weft_ll_shuffle(WeftWriter *w, WeftLl a, WeftLl b, const int32_t *picks, int count);
/* Elements first, first + step, and so on. */
WeftLl weft_ll_slice(WeftWriter *w, WeftLl a, int first, int step, int count);
WeftLl weft_ll_concat(WeftWriter *w, const WeftLl *parts, int count); /* All of one type. */

/* Memory. No access needs alignment. */
WeftLl weft_ll_index(WeftWriter *w, WeftLl address, WeftLl unsigned_index, int size);
WeftLl weft_ll_offset(WeftWriter *w, WeftLl address, int64_t bytes);
WeftLl weft_ll_load(WeftWriter *w, WeftLlType type, WeftLl address);
WeftLl weft_ll_load_fixed(WeftWriter *w, WeftLlType type, WeftLl address); /* It never changes. */
void weft_ll_store(WeftWriter *w, WeftLl value, WeftLl address);
void weft_ll_store_masked(WeftWriter *w, WeftLl integers, WeftLl address, WeftLl bools);

/* A variable on the stack, which LLVM turns into registers. */
typedef struct WeftSlot {
    WeftLl address;
    WeftLlType type;
} WeftSlot;

WeftSlot weft_ll_slot(WeftWriter *w, WeftLl first_value);
WeftLl weft_ll_get(WeftWriter *w, WeftSlot slot);
void weft_ll_set(WeftWriter *w, WeftSlot slot, WeftLl value);
WeftLl weft_ll_stack(WeftWriter *w, int bytes);

/* Each of these ends the current block and starts block `next`. */
WeftLabel weft_ll_label(WeftWriter *w);
void weft_ll_jump(WeftWriter *w, WeftLabel target, WeftLabel next);
void weft_ll_enter(WeftWriter *w, WeftLabel next);
/* Goes on if `condition` holds, else to `otherwise`. */
void weft_ll_require(WeftWriter *w, WeftLl condition, WeftLabel otherwise);
void weft_ll_expect(WeftWriter *w, WeftLl condition, WeftLabel rarely);

/* do { ... } while ((counter += step) != end) */
typedef struct WeftLlLoop {
    WeftLl counter;
    WeftSlot slot;
    WeftLabel head;
} WeftLlLoop;

WeftLlLoop weft_ll_loop(WeftWriter *w, WeftLl first);
void weft_ll_repeat(WeftWriter *w, const WeftLlLoop *loop, int step, WeftLl end);

/* Appends the module. `signature` is what stands between "define" and the function's brace. */
void weft_writer_finish(WeftWriter *w, const char *signature, WeftText *out);

#endif
