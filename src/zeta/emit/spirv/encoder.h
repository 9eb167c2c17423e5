/* What the files that spell a shader in SPIR-V share. */
#ifndef WEFT_ZETA_EMIT_SPIRV_ENCODER_H
#define WEFT_ZETA_EMIT_SPIRV_ENCODER_H

#include <spirv/unified1/spirv.h>

#include "zeta/emit/spirv.h"

enum { WEFT_SPV_MAX_WORDS = 0xffff }; /* In one instruction. */

/* In the order that a module has them. */
typedef enum WeftSpvSection {
    WEFT_SPV_PREAMBLE,
    WEFT_SPV_SOURCES,
    WEFT_SPV_NAMES,
    WEFT_SPV_DECORATIONS,
    WEFT_SPV_GLOBALS,
    WEFT_SPV_LOCALS, /* The start of the function, with its variables. */
    WEFT_SPV_BODY,
    WEFT_SPV_SECTIONS
} WeftSpvSection;

typedef struct WeftSpvWords {
    uint32_t *words;
    size_t count, capacity;
} WeftSpvWords;

enum { WEFT_SPV_BUILTINS = WEFT_SH_LOCAL_INDEX - WEFT_SH_LOCAL_ID + 1 };

typedef struct WeftSpvEncoder {
    const WeftIr *ir;
    const WeftShader *shader;
    WeftSpvWords sections[WEFT_SPV_SECTIONS];
    uint32_t bound; /* The next id. */
    bool failed;    /* Memory ran out. */

    uint32_t *known; /* A hash table of the types and constants: where each is, plus one. */
    size_t known_count, known_capacity;
    bool uses[WEFT_TYPE_COUNT];

    WeftArena arena;
    uint32_t *ids, *views; /* Per instruction, and per view. */
    uint32_t main, maths, args, builtins[WEFT_SPV_BUILTINS];
    SpvStorageClass arg_class;
    uint32_t first_file; /* The sources' names have this id and those after it. */
    uint32_t line;       /* That is in force. The end of a block ends it. */
} WeftSpvEncoder;

/* Operands, as the two arguments that the functions below take. */
#define WEFT_WORDS(...)                                                                            \
    (const uint32_t[]){__VA_ARGS__}, WEFT_COUNT(((const uint32_t[]){__VA_ARGS__}))

/* words.c */
uint32_t weft_spv_id(WeftSpvEncoder *e);
void weft_spv_put(WeftSpvEncoder *e, WeftSpvSection section, SpvOp op, const uint32_t *operands,
                  size_t count);
/* These add to the section's last instruction, which began at `start`. */
void weft_spv_add(WeftSpvEncoder *e, WeftSpvSection section, size_t start, const uint32_t *operands,
                  size_t count);
void weft_spv_add_text(WeftSpvEncoder *e, WeftSpvSection section, size_t start, const char *text,
                       size_t size);
/* An instruction whose last operand is a string, which is cut short if it is too long. */
void weft_spv_put_text(WeftSpvEncoder *e, WeftSpvSection section, SpvOp op,
                       const uint32_t *operands, size_t count, const char *text);
/* An instruction of the body that has a result. */
uint32_t weft_spv_value(WeftSpvEncoder *e, SpvOp op, uint32_t type, const uint32_t *operands,
                        size_t count);
/* A type, or with a `type` a constant, of at most three operands. Equal ones share an id. */
uint32_t weft_spv_shared(WeftSpvEncoder *e, SpvOp op, uint32_t type, const uint32_t *operands,
                         size_t count);
uint32_t weft_spv_type(WeftSpvEncoder *e, WeftType type);
uint32_t weft_spv_vector(WeftSpvEncoder *e, WeftType type, uint32_t lanes); /* One is a scalar. */
uint32_t weft_spv_pointer(WeftSpvEncoder *e, SpvStorageClass storage, uint32_t type);
uint32_t weft_spv_constant(WeftSpvEncoder *e, WeftType type, uint64_t bits);
uint32_t weft_spv_word(WeftSpvEncoder *e, uint32_t value);

/* memory.c */
void weft_spv_declare_memory(WeftSpvEncoder *e, uint32_t arg_binding);
uint32_t weft_spv_access(WeftSpvEncoder *e, const WeftShaderInst *inst);
uint32_t weft_spv_read_arg(WeftSpvEncoder *e, const WeftShaderInst *inst);
uint32_t weft_spv_read_builtin(WeftSpvEncoder *e, const WeftShaderInst *inst);

/* arithmetic.c */
uint32_t weft_spv_arithmetic(WeftSpvEncoder *e, const WeftShaderInst *inst);

/* sources.c */
void weft_spv_write_sources(WeftSpvEncoder *e);
void weft_spv_mark_line(WeftSpvEncoder *e, uint32_t line);

/* body.c */
WeftStatus weft_spv_write_body(WeftSpvEncoder *e, WeftError *err);

#endif
