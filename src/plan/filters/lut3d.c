#include <math.h>

#include "plan/filters/cube.h"
#include "plan/filters/std.h"

enum { PATH, CLUT, INTERP };
enum { NEAREST, TRILINEAR, TETRAHEDRAL, PYRAMID, PRISM };

typedef struct Tables {
    WeftCube cube;
    uint32_t *packed; /* NULL if the colours spread too far to pack. */
    double levels[2];
} Tables;

static const WeftChoice cluts[] = {{"first", 0}, {"all", 1}, {NULL, 0}};
static const WeftChoice interps[] = {
    {"nearest", NEAREST}, {"trilinear", TRILINEAR}, {"tetrahedral", TETRAHEDRAL},
    {"pyramid", PYRAMID}, {"prism", PRISM},         {NULL, 0}};

static const WeftFilterOptionInfo options[] = {
    [PATH] = {.name = "file", .help = "A .cube file.", WEFT_TEXT_OPTION("file", NULL)},
    [CLUT] = {.name = "clut",
              .help = "Has no effect, as in FFmpeg: a file holds one table.",
              WEFT_CHOICE_OPTION("all", cluts)},
    [INTERP] = {.name = "interp",
                .help = "Between the points: nearest, trilinear or tetrahedral.",
                WEFT_CHOICE_OPTION("tetrahedral", interps)},
};

/* One word a point makes a corner one load, and keeps a 33-point cube within 144 kB of cache. */
static bool pack(WeftArena *arena, Tables *tables)
{
    static const double largest[3] = {2047, 2047, 1023};
    static const int shifts[3] = {21, 10, 0};
    /* Up to this, a packed colour is within a fifth of an 8-bit code. */
    static const double widest_span = 1.6;

    const float *colours = tables->cube.colours;
    double low = 0, high = 1;
    for (size_t i = 0; i < 3 * tables->cube.count; i++) {
        low = WEFT_MIN(low, colours[i]);
        high = WEFT_MAX(high, colours[i]);
    }
    tables->levels[0] = low;
    tables->levels[1] = high;
    if (high - low > widest_span)
        return true;
    tables->packed = WEFT_NEW(arena, uint32_t, tables->cube.count);
    for (size_t i = 0; tables->packed && i < tables->cube.count; i++) {
        for (size_t c = 0; c < 3; c++) {
            const double part = (colours[3 * i + c] - low) / (high - low);
            tables->packed[i] |= (uint32_t)lrint(part * largest[c]) << shifts[c];
        }
    }
    return tables->packed != NULL;
}

static WeftStatus lut3d_bind(WeftFilter *filter, WeftError *err)
{
    Tables *tables = filter->state;
    const char *path = filter->values[PATH].text;
    if (filter->values[INTERP].number > TETRAHEDRAL)
        return weft_fail(err, WEFT_UNSUPPORTED, "interp=%s is not native",
                         filter->values[INTERP].text);
    if (!path)
        return WEFT_OK;
    if (!weft_cube_is_named(path))
        return weft_fail(err, WEFT_UNSUPPORTED, "%s: only .cube files are native", path);
    const WeftStatus status = weft_cube_read(&filter->arena, path, &tables->cube, err);
    if (status != WEFT_OK)
        return status;
    return pack(&filter->arena, tables) ? WEFT_OK : weft_fail_memory(err);
}

static WeftStatus lut3d_apply(const WeftFilter *filter, WeftCanvas *canvas,
                              const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const Tables *tables = filter->state;
    if (!tables->cube.count)
        return WEFT_OK;
    const bool packed = tables->packed && inputs[0].format.pixels->depth <= 8;
    const WeftStdArg args[] = {
        {"table", .table = packed ? (const void *)tables->packed : tables->cube.colours,
         .table_size = tables->cube.count * (packed ? sizeof(uint32_t) : 3 * sizeof(float))},
        {"interp", .number = filter->values[INTERP].number},
        {"domain_min", .values = tables->cube.domain_min},
        {"domain_max", .values = tables->cube.domain_max},
        {"packed", .number = packed},
        {"levels", .values = tables->levels},
    };
    const WeftStdCall call = {.file = "lut3d", .args = args, .arg_count = WEFT_COUNT(args)};
    return weft_std_run_in(canvas, &call, WEFT_MODEL_RGB, picture, err);
}

const WeftBinder weft_lut3d_binder = {
    .info = {"lut3d", "Looks each colour up in the cube of a .cube file.", options,
             WEFT_COUNT(options)},
    .has_timeline = true,
    .state_size = sizeof(Tables),
    .bind = lut3d_bind,
    .apply = lut3d_apply,
};
