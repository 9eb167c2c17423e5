/* The elaborator walks the syntax tree once per call, so that it checks types, specialises helpers
 * and emits IR in one go. Aggregates become lists of scalars, called leaves.
 *
 * Some choices depend on code further on: the type of `let mut sum = 0`, the variables that carry
 * the result of an `if`, whether a loop must be unrolled. The walk records what it learns of these
 * as facts, and is repeated until it learns nothing new. Only the last walk's IR and diagnostics
 * are kept.
 *
 * Code that cannot be reached is walked too, for its types, with `dead` set. It appends nothing
 * that has an effect. A value that is in error has TYPE_ERROR, which silences further errors. */
#ifndef WEFT_ZETA_FRONT_ELAB_H
#define WEFT_ZETA_FRONT_ELAB_H

#include "zeta/front/syntax.h"
#include "zeta/ir/ops.h"

/* docs/zeta-reference.md states each of these. */
enum {
    MAX_WORK = 24000000, /* A unit is about one step of a search, or four bytes of memory. */
    MAX_WALKS = 24,
    MAX_DEPTH = 400,   /* Of expressions, counted through inlined calls. */
    MAX_REGIONS = 300, /* Branches and loops that are open at once. */
    MAX_TYPE_DEPTH = 32,
    MAX_TYPE_LEAVES = 1 << 20,
    MAX_VALUE_LEAVES = 1 << 16,
    MAX_UNROLL = 4096,
    MAX_WORKGROUP = 1024,
    MAX_IMAGE_SIDE = 16384
};

typedef struct Type Type;
typedef struct Region Region;

typedef struct Fact {
    uint64_t key;
    struct Fact *next;
    struct Fact *merged; /* With another number's, whose type this one shares. */
    WeftType decided;
    bool may_narrow; /* No arithmetic made the number, so it may be given 8 or 16 bits. */
    bool unroll, roll, in_memory;
    bool writes_items; /* A loop changes the array that it runs over. */
    const Type *shape; /* Of a join's variables. */
} Fact;

/* What a fact says about its node. Numbers count on from FACT_NUMBER. */
enum { FACT_LOOP, FACT_STORAGE, FACT_JOIN, FACT_NUMBER };

typedef enum TypeKind {
    TYPE_ERROR,
    TYPE_NEVER, /* Of `return`, and of what always reaches one. */
    TYPE_SCALAR,
    TYPE_ARRAY,
    TYPE_TUPLE,
    TYPE_STRUCT,
    TYPE_IMAGE,
    /* These are only ever named, never held in a value. */
    TYPE_VEC,
    TYPE_SLICE,
    TYPE_CLOSURE
} TypeKind;

typedef struct Field {
    const char *name; /* NULL in a tuple. */
    const Type *type;
    uint32_t leaf, byte; /* Where it starts. */
} Field;

struct Type {
    TypeKind kind;
    WeftType scalar; /* Of every leaf; WEFT_VOID if they differ. */
    /* An unsuffixed constant, held in 64 bits until it meets a type. Of an aggregate: holds one. */
    bool literal;
    bool has_image;
    Fact *open; /* A number that came from literals, and has `scalar` unless it meets another. */
    WeftImageKind image;
    const Type *item;
    const Field *fields;
    const Item *declaration;
    uint32_t count; /* Of items or fields. */
    uint32_t leaves, depth, parts;
    uint32_t size, align, smallest; /* In bytes, in memory; `smallest` is of its leaves. */
};

typedef struct Value {
    const Type *type;
    WeftValue *leaves; /* Values of the IR; an image is IMAGE_LEAF plus its number. */
} Value;

#define IMAGE_LEAF 0x80000000u

/* One leaf of a `let mut`. While `region` is open, `known` is what the variable holds. */
typedef struct Cell {
    WeftValue variable, known;
    const Region *region;
} Cell;

typedef struct Frame {
    const Module *module;
    const Item *function;
    const char *owner;          /* What `Self` means. */
    const struct Frame *caller; /* A closure has the frame that it was written in. */
    const Node *call;           /* Set if the call gave the function some of its types. */
} Frame;

typedef struct Callable {
    const Node *node; /* A function or a closure. */
    const Item *item; /* A function's. */
    const struct Binding *scope;
    const Frame *frame;
} Callable;

typedef enum StorageKind { STORAGE_VALUE, STORAGE_CELLS, STORAGE_ARRAY, STORAGE_CODE } StorageKind;

typedef struct Storage {
    StorageKind kind;
    bool writable;
    const char *name; /* NULL for a temporary. */
    const Type *type;
    const struct Stage *stage; /* In whose closure it was declared. */
    Fact *fact;
    union {
        WeftValue *leaves;
        Cell *cells;
        const Callable *code;
        struct {
            uint32_t array;
            WeftType unit;           /* Of the IR's array. */
            bool shared;             /* A Vec or a static. */
            const WeftZetaArg *live; /* If set, a stage holds it, and no array. */
        };
    };
} Storage;

typedef struct Step {
    const struct Step *previous;
    const Type *whole;
    uint32_t field;
    WeftValue index; /* An i32 or a u32; 0 for a field. */
} Step;

/* Somewhere to read from, and perhaps to write to. */
typedef struct Place {
    const Storage *storage; /* NULL if `type` has failed. */
    const Type *type;
    const Step *steps;
    bool borrowed; /* Passing it on passes the place, not a copy. */
    bool frozen;   /* Reached through `&`. */
} Place;

typedef struct Binding {
    const char *name;
    Place place;
    bool is_constant;
    const struct Binding *next;
} Binding;

typedef struct Argument {
    const Node *node;
    Place place;
} Argument;

struct Region {
    Region *parent;
    const Region *loop;      /* The innermost, which may be this one. */
    WeftValue start, divide; /* Its opening instruction, and in an else arm its ELSE. */
    WeftValue condition;
    uint32_t depth, loops;
    bool open;
};

typedef struct Branch {
    enum { BRANCH_EMITTED, BRANCH_TAKEN, BRANCH_SKIPPED, BRANCH_DEAD } kind;
    bool in_else, then_dead;
    Region *outside;
    uint32_t clock;
} Branch;

/* Where several paths each bring a value. */
typedef struct Join {
    const Node *node;
    const Type *type, *declared;
    Fact *fact;
    const Type *shape;
    WeftValue *variables;   /* For an image: the image so far. */
    const Storage *storage; /* In their place, for a long value. */
    struct Arrival *arrivals;
    const Region *region, *last_region;
    Value last; /* The last to arrive by a path that can be reached. */
    uint32_t live;
    bool failed, doubtful;
} Join;

typedef enum TargetKind { TARGET_RETURN, TARGET_BLOCK, TARGET_BREAK, TARGET_CONTINUE } TargetKind;

/* Code that a jump may leave early. */
typedef struct Target {
    TargetKind kind;
    const Node *node;
    struct Target *outer;
    Region *region;
    Join join;
    WeftValue flag;        /* Set by a jump that the IR's BREAK or CONTINUE cannot make. */
    uint32_t clock, taken; /* When it opened, and when the flag was last set. */
    bool rolled;           /* It belongs to a loop of the IR. */
    Fact *fact;            /* Of a loop that could be unrolled. */
    uint32_t turns;        /* Of such a loop; 0 if unknown. */
} Target;

typedef struct Image {
    WeftZetaImage base;
    int32_t sizes[4][2]; /* Zero while only types are checked. */
    uint32_t moment;
    uint8_t curve; /* If the filter has made it linear, the transfer that it had; else 0. */
    bool unbuilt;  /* It has no stages, since nothing that reads it will be kept. */
} Image;

typedef struct Stage {
    struct Stage *outer, *next;
    uint32_t level;
    WeftValue start, end;
    WeftValue position[2];
    const Image *first_read;
} Stage;

typedef struct ItemState {
    enum { ITEM_UNSEEN, ITEM_BUSY, ITEM_DONE } progress;
    Place place;
    const Type *type;
} ItemState;

enum { FACT_BUCKETS = 4096 };

typedef struct Elab {
    Run run;
    const WeftZeta *zeta;
    WeftPipeline *pipeline;
    size_t first_stage, first_uniform;
    WeftIr *ir;
    WeftIr *body;         /* A stage on its way to the pipeline. */
    WeftError error_text; /* For calls to other rooms; too large for a recursive frame. */
    uint64_t work;
    Fact **facts;
    uint32_t first_sheet, first_rank; /* Of an inspection; the first is plus one. */
    WeftValue *no_leaves;             /* Stands for those of a value that has none. */
    Type scalars[WEFT_TYPE_COUNT], literals[WEFT_TYPE_COUNT], images[3];
    Type error, never, unit, closure;

    /* The rest starts afresh with each walk. */
    bool again;     /* A fact has changed. */
    bool dead;      /* This code cannot be reached. */
    bool constant;  /* Inside a `const`. */
    bool is_filter; /* As opposed to a buffer kernel. */
    bool uncalled;  /* Inside a helper that the entry never calls. */
    WeftOp exit;    /* A BREAK or CONTINUE that waits to be the last of its arm. */
    uint64_t path;  /* A hash of the calls that led here. */
    uint32_t depth, clock;
    uint32_t copies; /* How often unrolling repeats this code. */
    const Node *node;
    const Frame *frame;
    const Binding *scope;
    Region *region;
    Target *targets;
    Stage *stage, *finished_stages;
    const Image **image_table, *first_input;
    const WeftZetaArg *args; /* Of a filter that is being built. */
    uint32_t image_count;
    uint32_t unknowns[WEFT_TYPE_COUNT]; /* For each type, an array to load from, plus one. */
    bool has_statistics;                /* A plane has been reduced. */
    const struct Mirror *mirrors;
    ItemState *items;
    const struct Barrier *barriers;
    struct Notes *notes; /* NULL unless the program is being inspected. */
    const struct Feedback *feedbacks;
} Elab;

typedef struct Barrier {
    const Node *node;
    const struct Barrier *next;
} Barrier;

#define NEW(e, Kind, count) ((Kind *)weft_elab_alloc(e, count, sizeof(Kind)))

static inline bool failed(const Type *type)
{
    return type->kind <= TYPE_NEVER;
}

static inline bool is_integer(const Type *type)
{
    return type->kind == TYPE_SCALAR && weft_type_info(type->scalar)->is_integer;
}

static inline bool is_float(const Type *type)
{
    return type->kind == TYPE_SCALAR && weft_type_info(type->scalar)->is_float;
}

static inline bool is_narrow(const Type *type)
{
    return is_integer(type) && type->size < 4;
}

static inline bool is_vector(const Type *type)
{
    return type->kind == TYPE_ARRAY && type->item && type->count >= 2 && type->count <= 4 &&
           (is_integer(type->item) || is_float(type->item));
}

static inline const Type *element_of(const Type *type)
{
    return type->kind == TYPE_ARRAY ? type->item : type;
}

static inline Value poison(const Elab *e)
{
    return (Value){&e->error, e->no_leaves};
}

static inline Value unit(const Elab *e)
{
    return (Value){&e->unit, e->no_leaves};
}

static inline Place nowhere(const Elab *e)
{
    return (Place){.type = &e->error};
}

/* walk.c */

/* Repeats `walk` until its facts settle, then calls `finish`, unless NULL, if all is well. */
WeftStatus weft_elab_run(const WeftZeta *zeta, WeftPipeline *pipeline,
                         void (*walk)(Elab *e, void *user), void (*finish)(Elab *e, void *user),
                         void *user, WeftError *err);
void *weft_elab_alloc(Elab *e, size_t count, size_t item_size);
void weft_elab_charge(Elab *e, uint64_t work);
void weft_elab_enter(Elab *e, const Node *node); /* The caller lowers `depth` again. */
/* The text is the message, a newline, and the hint. Returns a value in error. */
Value weft_elab_error(Elab *e, const Node *node, const char *format, ...) WEFT_PRINTF(3, 4);
_Noreturn void weft_elab_limit(Elab *e, const char *format, ...) WEFT_PRINTF(2, 3);
void weft_elab_check_ir(Elab *e);
void weft_elab_check_status(Elab *e, WeftStatus status, const WeftError *err);
void weft_elab_offer(Elab *e, WeftSuggestion *suggestion, const char *name);
uint64_t weft_elab_mix(uint64_t hash, uint64_t value);
Fact *weft_elab_fact(Elab *e, const Node *node, uint32_t subject);

/* types.c */

typedef struct Leaf {
    WeftType type; /* WEFT_VOID for an image. */
    uint32_t byte;
} Leaf;

void weft_elab_init_types(Elab *e);
const Type *weft_elab_array_type(Elab *e, const Node *node, const Type *item, uint64_t count);
/* A struct's, or without a declaration a tuple's. It completes and keeps `fields`. */
const Type *weft_elab_record_type(Elab *e, const Node *node, const Item *declaration, Field *fields,
                                  uint32_t count);
const Type *weft_elab_type(Elab *e, const Node *node);
const Type *weft_elab_declared_type(Elab *e, const Node *node); /* NULL if it is left out. */
const Type *weft_elab_item_type(Elab *e, const Node *use, const Item *item);
const char *weft_elab_type_name(Elab *e, const Type *type);
Leaf weft_elab_leaf(const Type *type, uint32_t index);
Field weft_elab_part(const Type *type, uint32_t index); /* An item or a field. */
/* Its index; or, after an error at `node`, -1. */
int32_t weft_elab_field(Elab *e, const Node *node, const Type *type, const char *name);

/* values.c */

Value weft_elab_value(Elab *e, const Type *type); /* With room for its leaves. */
Value weft_elab_scalar(Elab *e, const Type *type, WeftValue leaf);
Value weft_elab_zero(Elab *e, const Type *type);
Value weft_elab_unknown(Elab *e, const Type *type); /* For code that will not be kept. */
Value weft_elab_value_part(Value whole, uint32_t index);
/* An array of the items, in their common type. */
Value weft_elab_gather(Elab *e, const Argument *items, uint32_t count, const Node *node);
bool weft_elab_is_constant(Elab *e, Value value);
/* False after an error, or if the answer will not be kept. `what` starts the message. */
bool weft_elab_known_integer(Elab *e, const Node *node, Value value, const char *what, int64_t low,
                             int64_t high, int64_t *out);
WeftValue weft_elab_variable(Elab *e, WeftType type);
WeftValue weft_elab_get(Elab *e, WeftValue variable);
void weft_elab_set(Elab *e, WeftValue variable, WeftValue value);

/* inference.c */

bool weft_elab_in_range(WeftType from, WeftScalar value, WeftType to);
/* The type with its literals made open, or with what an earlier walk decided for them. */
const Type *weft_elab_settle_type(Elab *e, const Node *node, const Type *type, bool may_narrow);
Value weft_elab_settle(Elab *e, const Node *node, Value value);
/* The type in which two meet, or NULL. `widen` is for arithmetic, which is never narrow. */
const Type *weft_elab_unify(Elab *e, const Node *node, const Type *a, const Type *b, bool widen);
/* Whether `from` becomes `to` without `as`; if `exact`, without any change. */
bool weft_elab_accepts(Elab *e, const Type *from, const Type *to, bool exact);
/* Casts each leaf to a type of the same shape. A literal must be in range. */
Value weft_elab_coerce(Elab *e, const Node *node, Value value, const Type *to);
Value weft_elab_convert(Elab *e, const Node *node, Value value, const Type *to);
const char *weft_elab_conversion_hint(Elab *e, const Type *from, const Type *to);

/* operators.c */

/* Checks that each is a scalar or a vector, and gives the vectors' length, or 1. 0 on failure. */
uint32_t weft_elab_lanes(Elab *e, const Node *node, const char *name, const Value *values,
                         uint32_t count);
WeftValue weft_elab_lane(Elab *e, const Node *node, Value value, uint32_t lane, const Type *type);
Value weft_elab_lanes_value(Elab *e, const Node *node, const Type *element, uint32_t lanes);
Value weft_elab_mismatch(Elab *e, const Node *node, const char *name, const Type *a, const Type *b);
Value weft_elab_binary(Elab *e, const Node *node, const Operator *op, Value a, Value b);
Value weft_elab_unary(Elab *e, const Node *node);
Value weft_elab_chain(Elab *e, const Node *node);
Value weft_elab_cast(Elab *e, const Node *node);

/* expressions.c */

Value weft_elab_expression(Elab *e, const Node *node);
Value weft_elab_literal(Elab *e, const Node *node, bool negated);
WeftValue weft_elab_condition(Elab *e, const Node *node);
Place weft_elab_place(Elab *e, const Node *node); /* Of any expression. */
Place weft_elab_index(Elab *e, const Node *node, Place whole, Value index);

/* names.c */

void weft_elab_bind(Elab *e, const char *name, Place place, bool is_constant);
const Binding *weft_elab_local(Elab *e, const char *name);
const Item *weft_elab_find(Elab *e, const Node *path);
const Item *weft_elab_find_member(Elab *e, const Item *type, const char *name);
/* The item's own scope, in which nothing but constants is known. */
typedef struct Isolation {
    Frame frame;
    const Frame *outer_frame;
    const Binding *scope;
    Target *targets;
    uint64_t path;
    WeftOp exit;
    bool dead, constant;
} Isolation;
void weft_elab_isolate(Elab *e, Isolation *isolation, const Item *item);
void weft_elab_rejoin(Elab *e, const Isolation *isolation);
Value weft_elab_constant_item(Elab *e, const Node *node); /* A NODE_CONST's value. */
Place weft_elab_item(Elab *e, const Node *use, const Item *item);
Place weft_elab_name(Elab *e, const Node *node);
/* `suggestion` holds what the caller has offered; this adds all that is in scope. */
Value weft_elab_unknown_name(Elab *e, const Node *node, const char *what,
                             WeftSuggestion *suggestion, const char *hint);
bool weft_elab_require_kernel(Elab *e, const Node *node, const char *name);

/* places.c */

Place weft_elab_temporary(Elab *e, Value value);
Place weft_elab_declare(Elab *e, const Node *node, const char *name, Value value, bool writable);
Place weft_elab_code(Elab *e, Callable code);
Place weft_elab_step(Elab *e, Place whole, uint32_t field, WeftValue index);
bool weft_elab_require_writable(Elab *e, const Node *node, Place place);
Value weft_elab_load(Elab *e, const Node *node, Place place);
void weft_elab_store(Elab *e, const Node *node, Place place, Value value); /* Of its type. */
Value weft_elab_assign(Elab *e, const Node *node);

/* memory.c */

WeftType weft_elab_unsigned_of(uint32_t size);
WeftType weft_elab_unit_of(const Type *type);
Storage *weft_elab_array(Elab *e, const char *name, const Type *type, WeftArrayKind kind,
                         bool writable);
/* A read-only Vec of known items. */
Storage *weft_elab_table(Elab *e, const char *name, const Type *type, const void *items,
                         size_t size);
/* A CONSTANT array if it can be, else a PRIVATE one. */
Storage *weft_elab_spill(Elab *e, const char *name, Value value, bool writable);
WeftValue weft_elab_vec_length(Elab *e, const Storage *storage);
Value weft_elab_memory_load(Elab *e, Place place);
void weft_elab_memory_store(Elab *e, Place place, Value value);
WeftValue weft_elab_memory_atomic(Elab *e, Place place, WeftOp op, WeftValue b, WeftValue c);

/* options.c and live.c */

/* Sets the range, the length and `live` of `out`, which already says if it is writable. */
void weft_elab_read_attributes(Elab *e, const Node *param, const Type *type, Value fallback,
                               WeftZetaParam *out);
Storage *weft_elab_live_table(Elab *e, const char *name, const Type *type, const WeftZetaArg *arg);
WeftValue weft_elab_live_length(Elab *e, const Storage *storage); /* In units. */
WeftValue weft_elab_live_load(Elab *e, const Storage *storage, WeftValue index);
/* For a value that had to be a constant: a hint that names the live option that it depends on. */
const char *weft_elab_live_hint(Elab *e, WeftValue value, const char *otherwise);

/* regions.c */

WeftValue weft_elab_open_region(Elab *e, WeftOp op, WeftValue a, WeftValue b);
void weft_elab_close_regions(Elab *e, const Region *outside);
WeftValue weft_elab_path_condition(Elab *e, const Region *since);
void weft_elab_if(Elab *e, Branch *branch, WeftValue condition);
void weft_elab_else(Elab *e, Branch *branch);
void weft_elab_end_if(Elab *e, Branch *branch);
void weft_elab_open_join(Elab *e, Join *join, const Node *node, const Type *declared);
void weft_elab_arrive(Elab *e, Join *join, const Node *node, Value value);
Value weft_elab_close_join(Elab *e, Join *join);
void weft_elab_open_target(Elab *e, Target *target, const Type *declared); /* Has kind and node. */
void weft_elab_jump(Elab *e, Target *target, const Node *node, Value value);
Value weft_elab_close_target(Elab *e, Target *target);
void weft_elab_resume(Elab *e, uint32_t since, bool after_loop);

/* patterns.c */

/* Binds the names of a pattern that must always match. */
void weft_elab_destructure(Elab *e, const Node *pattern, Value value);
/* The same, but a plain name stands for a borrowed place itself. */
void weft_elab_bind_pattern(Elab *e, const Node *pattern, Place place);
WeftValue weft_elab_test(Elab *e, const Node *pattern, Value value);
void weft_elab_check_coverage(Elab *e, const Node *match, const Type *type);

/* control.c and loops.c */

const Node *weft_elab_result_node(const Node *node);
Value weft_elab_block(Elab *e, const Node *node);
Value weft_elab_arms(Elab *e, const Node *node);
Value weft_elab_leave(Elab *e, const Node *node);
Value weft_elab_while(Elab *e, const Node *node);
Value weft_elab_for(Elab *e, const Node *node);
/* Asks the next walk to unroll the loops around here; false if none is left that could be. */
bool weft_elab_unroll(Elab *e, bool only_small);

/* calls.c */

/* A copy of the expression's value, or its place if it is borrowed. */
Place weft_elab_pass(Elab *e, const Node *node, Place place, const Node *type);
Place weft_elab_as_declared(Elab *e, const Node *node, Place place, const Type *declared);
bool weft_elab_count_arguments(Elab *e, const Node *call, const char *name, uint32_t given,
                               uint32_t wanted);
const Callable *weft_elab_callable(Elab *e, const Node *node);
Value weft_elab_invoke(Elab *e, const Node *call, const Callable *code, const Argument *args,
                       uint32_t count);
Value weft_elab_call(Elab *e, const Node *node);
Value weft_elab_method(Elab *e, const Node *node);

/* builtins.c and numbers.c. Each returns false if it has nothing of that name. */

bool weft_elab_builtin(Elab *e, const Node *call, Value *out);
bool weft_elab_sequence_method(Elab *e, const Node *call, Place self, Value *out);
void weft_elab_suggest_builtins(Elab *e, WeftSuggestion *suggestion, bool methods);
/* `self`, unless NULL, comes before the call's arguments; `as_type` is the T of `T::name()`. */
bool weft_elab_maths(Elab *e, const Node *call, const char *name, const Value *self,
                     WeftType as_type, Value *out);
void weft_elab_suggest_maths(Elab *e, WeftSuggestion *suggestion);

/* feedback.c and noise.c */

Value weft_elab_noise(Elab *e, const Node *call);
Value weft_elab_previous(Elab *e, const Node *call);
Value weft_elab_remember(Elab *e, const Node *call);
/* Reports each `previous` that was given an image of another kind or size than the result. */
void weft_elab_check_previous(Elab *e, const Image *result);
/* Whether an image that has stages is made from what this filter carries between frames. */
bool weft_elab_is_fed_back(Elab *e, const Image *image);

/* statistics.c */

Value weft_elab_statistic(Elab *e, const Node *call, const Image *image, uint32_t which);
Value weft_elab_histogram(Elab *e, const Node *call, const Image *image, uint32_t detail);

/* mirrors.c */

Value weft_elab_counts(Elab *e, const Type *type, WeftChannel counts);
/* Whether such a value should stay in memory. Only one in a filter with statistics does. */
bool weft_elab_is_long(const Elab *e, const Type *type);
/* weft_elab_memory_load(), which also remembers where the leaves of a long array lie. */
Value weft_elab_load_array(Elab *e, Place place);
/* Stores a long value that is being named. If nothing indexes it, that is dead code. */
void weft_elab_mirror_value(Elab *e, const char *name, Value value);
/* Whether it is a long variable that a closure is about to copy, and so belongs in memory. */
bool weft_elab_wants_mirror(const Elab *e, Place place);
/* For a value that starts at unit `index` of `to`: stores as many leaves from `leaf` on as lie
 * together in memory, and gives their number. */
uint32_t weft_elab_store_mirrored(Elab *e, const Storage *to, WeftValue index, Value value,
                                  uint32_t leaf);
/* These index a value, add it up or map it, if its leaves lie in memory. False if not. */
bool weft_elab_load_mirrored(Elab *e, Place place, Value *out);
bool weft_elab_sum_mirrored(Elab *e, const Node *call, Value array, Value *out);
bool weft_elab_map_mirrored(Elab *e, const Node *call, const Callable *code, Value array,
                            Value *out);
/* Whether a loop that is being unrolled to fold constants had better stay a loop, given the code
 * that one turn has left. */
bool weft_elab_should_roll(Elab *e, WeftValue since);

/* images.c and stages.c */

uint32_t weft_elab_plane_count(WeftImageKind kind);
Value weft_elab_image_value(Elab *e, const Image *image);
const Image *weft_elab_image_of(const Elab *e, WeftValue leaf);
Image weft_elab_plane_of(const Image *image, uint32_t plane);
Value weft_elab_image_member(Elab *e, const Node *node, Value image); /* A field or a method. */
Value weft_elab_image_index(Elab *e, const Node *node, Value image, Value position);
Value weft_elab_read(Elab *e, const Image *image, WeftValue x, WeftValue y);
Value weft_elab_make_image(Elab *e, const Node *call);

Value weft_elab_map_image(Elab *e, const Node *call, const Image *source);
/* Makes up to four f32 the channels of a stage of one pixel. False if it will not be kept. */
bool weft_elab_hold(Elab *e, const Node *node, Value value, WeftChannel *channels);
/* `yes` on frames where `condition`, which no pixel may sway, holds. */
WeftValue weft_elab_choose_image(Elab *e, const Node *node, WeftValue condition, WeftValue yes,
                                 WeftValue no);

#endif
