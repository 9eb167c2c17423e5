/* Zeta's front end: source text to a kernel's IR, or to the stages of an image filter.
 *
 * A fault in the source gives WEFT_INVALID, and a message of one or more diagnostics. */
#ifndef WEFT_ZETA_FRONT_ZETA_H
#define WEFT_ZETA_FRONT_ZETA_H

#include "zeta/ir/pipeline.h"

typedef struct WeftZeta WeftZeta; /* A parsed file and those it uses. Immutable. */

typedef enum WeftImageKind { WEFT_IMAGE_PLANE, WEFT_IMAGE_YUV, WEFT_IMAGE_RGB } WeftImageKind;

typedef enum WeftZetaParamKind {
    WEFT_PARAM_VALUE, /* A number, a bool, or an array of them. */
    WEFT_PARAM_COLOUR,
    WEFT_PARAM_VEC,
    WEFT_PARAM_IMAGE
} WeftZetaParamKind;

/* What a #[range] or a #[len] allows. Both bounds are inclusive and finite. */
typedef struct WeftZetaRange {
    const char *text; /* As "0 to 1" or "at least 2". NULL if there is no such attribute. */
    WeftScalar low, high;
} WeftZetaRange;

typedef struct WeftZetaParam {
    const char *name;
    const char *type_name; /* As written in Zeta. */
    const char *help;      /* Its `///` comment, or "". */
    WeftZetaParamKind kind;
    WeftImageKind image;
    WeftType type;              /* Of each scalar; for a Vec, of its array in the IR. */
    uint32_t count;             /* Scalars in the value, or in one item of the Vec. */
    bool writable;              /* A `mut Vec`. */
    const WeftScalar *defaults; /* `count` of them, or NULL if it must be given. */
    WeftZetaRange range;        /* Of each scalar. */
    WeftZetaRange length;       /* Of a Vec, in items, as u64. */
    bool live;
    bool is_mixed; /* A Vec whose items have several types, so that `type` is only their unit. */
} WeftZetaParam;

WeftZetaRange weft_zeta_whole_range(WeftType type); /* Every finite value. It has no text. */
bool weft_zeta_range_holds(const WeftZetaRange *range, WeftType type, WeftScalar value);
/* These check `param->count` scalars, or `size` bytes of a Vec, against the parameter's attributes.
 * The message says what is allowed, and does not name the parameter. */
WeftStatus weft_zeta_check_values(const WeftZetaParam *param, const WeftScalar *values,
                                  WeftError *err);
WeftStatus weft_zeta_check_length(const WeftZetaParam *param, size_t size, WeftError *err);
WeftStatus weft_zeta_check_table(const WeftZetaParam *param, const void *table, size_t size,
                                 WeftError *err);
void weft_zeta_scalar_print(WeftText *text, WeftType type, WeftScalar value);

/* Of the entry function. */
typedef struct WeftZetaSignature {
    const char *name, *help;
    bool is_filter;
    bool on_alpha; /* `#[alpha]`: a filter on Plane also runs on alpha. */
    const WeftZetaParam *params;
    size_t param_count;
} WeftZetaSignature;

enum { WEFT_ZETA_MAX_SOURCE = 1 << 20, WEFT_ZETA_MAX_TABLE = 1 << 25 };

/* Stands in for the value of a number or bool that is a `const` item, in any file of the program.
 * It is cast to that item's type. */
typedef struct WeftZetaConstant {
    const char *name;
    double value;
} WeftZetaConstant;

typedef struct WeftZetaDesc {
    const char *path; /* Names the source in diagnostics; `use` looks for files beside it. */
    const char *text; /* Default: the contents of `path`. */
    size_t size;
    const char *entry;  /* A `pub fn`, or `main`. Default: the only `pub fn`, or else `main`. */
    bool first_of_many; /* If there are several and no `main`, the default is the first. */
    const WeftZetaConstant *constants;
    size_t constant_count;
    /* Optional. Told the path of each file that a `use` is about to read, also a missing one. */
    void (*on_use)(void *user, const char *path);
    void *user;
} WeftZetaDesc;

/* Nothing of `desc` is kept. The other two are short forms. */
WeftStatus weft_zeta_open(const WeftZetaDesc *desc, WeftZeta **out, WeftError *err);
WeftStatus weft_zeta_parse(const char *path, const char *text, size_t size, WeftZeta **out,
                           WeftError *err);
WeftStatus weft_zeta_load(const char *path, WeftZeta **out, WeftError *err);
/* The names of the other `pub fn`s that `first_of_many` passed over, and then NULL. */
const char *weft_zeta_other_entry(const WeftZeta *zeta, size_t index);
/* The text of each file in turn, the one that was asked for first, and then NULL. */
const char *weft_zeta_source_at(const WeftZeta *zeta, size_t index, const char **path,
                                size_t *size);
void weft_zeta_destroy(WeftZeta *zeta);
const WeftZetaSignature *weft_zeta_signature(const WeftZeta *zeta);

/* A buffer kernel's optimised IR. Each Vec is one BUFFER array, and each scalar of the other
 * parameters one WeftParam, both in the order of the signature. */
WeftStatus weft_zeta_build_kernel(const WeftZeta *zeta, WeftIr **out, WeftError *err);

typedef struct WeftZetaPlane {
    WeftChannel channel; /* f32. Its stage gives the size. */
    float black, white, neutral;
    uint8_t index;    /* Its place in its image. */
    uint8_t shift[2]; /* log2 of its subsampling. */
    bool is_rgb, is_chroma;
} WeftZetaPlane;

typedef struct WeftZetaImage {
    WeftImageKind kind;
    /* One; or Y, U and V; or R, G and B, all of one size. The last is always alpha. */
    WeftZetaPlane planes[4];
    bool has_alpha;
    uint32_t input; /* Whose frames give `.time` and `.index`. */
    uint32_t bits;
    bool full_range;
    uint8_t transfer, primaries; /* H.273 code points. */
    bool retagged;   /* The filter has set those two, which are otherwise some input's. */
    bool new_matrix; /* It has converted the primaries, so YUV should take their usual matrix. */
    /* Optional. The matrix between two sets of primaries, by rows; false if either is unknown. */
    bool (*gamut)(uint8_t from, uint8_t to, double matrix[9]);
    uint8_t (*usual_matrix)(uint8_t primaries); /* Comes with `gamut`. */
    /* Of YUV: its matrix, and where its first chroma sample lies, counted in pixels. */
    uint8_t matrix;
    float chroma_start[2];
} WeftZetaImage;

/* What one parameter is given: an image, scalars (NULL for its default), or a Vec's items. */
typedef struct WeftZetaArg {
    WeftZetaImage image;
    const WeftScalar *values;
    size_t value_count;
    const WeftUniform *uniforms; /* If set, these stand in for the values. */
    const void *table;
    size_t table_size; /* In bytes. */
    /* If set, a Vec or an array of `table_size` bytes is read from this stage, row after row. Its
     * elements are the scalars, or else unsigned parts of them, lowest first. */
    const WeftChannel *source;
} WeftZetaArg;

/* Appends the filter's stages, with its options as constants. `args` has an entry per parameter.
 * A plane that the filter hands on unchanged keeps its channel. Nothing is clamped. */
WeftStatus weft_zeta_build_filter(const WeftZeta *zeta, const WeftZetaArg *args,
                                  WeftPipeline *pipeline, WeftZetaImage *out, WeftError *err);

#endif
