/* The values of Zeta's parameters, from text and to text. */
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "plan/filters/binder.h"

static WeftStatus read_integer(const char *text, WeftType type, WeftScalar *out, WeftError *err)
{
    const WeftTypeInfo *info = weft_type_info(type);
    const uint64_t max = UINT64_MAX >> (64 - 8 * info->size + info->is_signed);
    const uint64_t least_magnitude = info->is_signed ? max + 1 : 0;
    bool negative = text[0] == '-', fits;
    uint64_t magnitude;
    /* Plain digits are read as they are, since a double does not hold every 64-bit integer. */
    const bool hex = strncmp(text + negative, "0x", 2) == 0;
    const char *digits = text + negative + (hex ? 2 : 0);
    if (*digits && !digits[strspn(digits, hex ? "0123456789abcdefABCDEF" : "0123456789")]) {
        errno = 0;
        magnitude = strtoull(digits, NULL, hex ? 16 : 10);
        fits = errno == 0;
    } else {
        double value;
        const WeftStatus status = weft_expr_constant(text, &value, err);
        if (status != WEFT_OK)
            return status;
        if (value != floor(value))
            return weft_fail(err, WEFT_INVALID, "%s holds only whole numbers", info->name);
        negative = value < 0;
        fits = fabs(value) < 0x1p64;
        magnitude = fits ? (uint64_t)fabs(value) : 0;
    }
    if (!fits || magnitude > (negative ? least_magnitude : max))
        return weft_fail(err, WEFT_INVALID, "%s holds only %s%" PRIu64 " to %" PRIu64, info->name,
                         info->is_signed ? "-" : "", least_magnitude, max);
    out->u = negative ? 0 - magnitude : magnitude;
    return WEFT_OK;
}

static WeftStatus read_float(const char *text, WeftType type, WeftScalar *out, WeftError *err)
{
    double value;
    const WeftStatus status = weft_expr_constant(text, &value, err);
    if (status != WEFT_OK)
        return status;
    if (!(fabs(value) <= (type == WEFT_F32 ? FLT_MAX : DBL_MAX)))
        return weft_fail(err, WEFT_INVALID, "it is not a finite %s", weft_type_info(type)->name);
    out->f = type == WEFT_F32 ? (float)value : value;
    return WEFT_OK;
}

static WeftStatus read_scalar(const char *text, WeftType type, WeftScalar *out, WeftError *err)
{
    if (type != WEFT_BOOL)
        return (weft_type_info(type)->is_float ? read_float : read_integer)(text, type, out, err);
    bool truth;
    const WeftStatus status = weft_bool_parse(text, &truth, err);
    out->u = truth;
    return status;
}

static WeftStatus read_colour(const char *text, WeftScalar *out, size_t count, WeftError *err)
{
    uint8_t rgba[4];
    const WeftStatus status = weft_colour_parse(text, rgba, err);
    for (size_t i = 0; status == WEFT_OK && i < WEFT_MIN(count, 4); i++)
        out[i].f = (float)(rgba[i] / 255.0);
    return status;
}

WeftStatus weft_zeta_option_parse(const WeftZetaParam *param, const char *text, WeftScalar *out,
                                  WeftError *err)
{
    if (param->kind == WEFT_PARAM_COLOUR)
        return read_colour(text, out, param->count, err);
    size_t count = 1;
    for (const char *c = text; *c; c++)
        count += *c == '|';
    if (count != param->count)
        return weft_fail(err, WEFT_INVALID, "%s takes %u value%s, not %zu", param->type_name,
                         (unsigned)param->count, param->count == 1 ? "" : "s with '|' between them",
                         count);
    WeftArena arena = {0};
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++, text += *text == '|') {
        const char *item = weft_token_read(&arena, &text, "|");
        status = item ? read_scalar(item, param->type, &out[i], err) : weft_fail_memory(err);
        if (status != WEFT_OK && count > 1)
            weft_fail_within(err, status, "value %zu", i + 1);
    }
    weft_arena_release(&arena);
    return status;
}

/* With as few digits as read back the same. */
static void print_float(WeftText *text, double value, WeftType type)
{
    const size_t start = text->size;
    for (int digits = 6; digits <= 17; digits++) {
        text->size = start;
        weft_text_printf(text, "%.*g", digits, value);
        const double back = text->failed ? value : weft_parse_double(text->data + start, NULL);
        if ((type == WEFT_F32 ? (float)back : back) == value)
            break;
    }
}

const char *weft_zeta_default_text(WeftArena *arena, const WeftZetaParam *param)
{
    const WeftTypeInfo *info = weft_type_info(param->type);
    WeftText text = {0};
    weft_text_printf(&text, "%s", param->kind == WEFT_PARAM_COLOUR ? "#" : "");
    for (uint32_t i = 0; i < param->count; i++) {
        const WeftScalar value = param->defaults[i];
        if (param->kind == WEFT_PARAM_COLOUR) {
            if (i < 3 || value.f != 1)
                weft_text_printf(&text, "%02x", (unsigned)round(255 * fmin(fmax(value.f, 0), 1)));
            continue;
        }
        weft_text_append(&text, "|", i > 0);
        if (info->is_float)
            print_float(&text, value.f, param->type);
        else if (param->type == WEFT_BOOL)
            weft_text_printf(&text, "%s", value.u ? "true" : "false");
        else if (info->is_signed)
            weft_text_printf(&text, "%" PRId64, value.i);
        else
            weft_text_printf(&text, "%" PRIu64, value.u);
    }
    const char *copy = text.failed ? NULL : weft_arena_string(arena, text.data, text.size);
    weft_text_release(&text);
    return copy;
}
