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
    /* A table has a million plain numbers, for which an expression is too slow. */
    const char *end;
    double value = weft_parse_double(text, &end);
    const WeftStatus status =
        end != text && !*end ? WEFT_OK : weft_expr_constant(text, &value, err);
    if (status != WEFT_OK)
        return status;
    if (!(fabs(value) <= (type == WEFT_F32 ? FLT_MAX : DBL_MAX)))
        return weft_fail(err, WEFT_INVALID, "it is not a finite %s", weft_type_info(type)->name);
    out->f = type == WEFT_F32 ? (float)value : value;
    return WEFT_OK;
}

WeftStatus weft_zeta_scalar_parse(const char *text, WeftType type, WeftScalar *out, WeftError *err)
{
    if (type != WEFT_BOOL)
        return (weft_type_info(type)->is_float ? read_float : read_integer)(text, type, out, err);
    bool truth;
    const WeftStatus status = weft_bool_parse(text, &truth, err);
    out->u = truth;
    return status;
}

static size_t count_items(const char *text)
{
    size_t count = 1;
    for (; *text; text++)
        count += *text == '|';
    return count;
}

static WeftStatus read_list(const char *text, WeftType type, size_t count, WeftScalar *out,
                            WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++, text += *text == '|') {
        WeftArena arena = {0};
        const char *item = weft_token_read(&arena, &text, "|");
        status = item ? weft_zeta_scalar_parse(item, type, &out[i], err) : weft_fail_memory(err);
        if (status != WEFT_OK && count > 1)
            weft_fail_within(err, status, "value %zu", i + 1);
        weft_arena_release(&arena);
    }
    return status;
}

static WeftStatus read_colour(const char *text, bool has_range, WeftScalar out[4], WeftError *err)
{
    const size_t count = count_items(text);
    if (count == 3 || count == 4) {
        out[3].f = 1;
        const WeftStatus status = read_list(text, WEFT_F32, count, out, err);
        for (size_t i = 0; status == WEFT_OK && !has_range && i < count; i++)
            if (out[i].f < 0 || out[i].f > 1)
                return weft_fail(err, WEFT_INVALID, "each number of a colour must be 0 to 1");
        return status;
    }
    uint8_t rgba[4];
    const WeftStatus status = weft_colour_parse(text, rgba, err);
    for (size_t i = 0; status == WEFT_OK && i < 4; i++)
        out[i].f = (float)(rgba[i] / 255.0);
    return status;
}

WeftStatus weft_zeta_option_parse(const WeftZetaParam *param, const char *text, WeftScalar *out,
                                  WeftError *err)
{
    const size_t count = count_items(text);
    if (param->kind != WEFT_PARAM_COLOUR && count != param->count)
        return weft_fail(err, WEFT_INVALID, "%s takes %u value%s, not %zu", param->type_name,
                         (unsigned)param->count, param->count == 1 ? "" : "s with '|' between them",
                         count);
    const WeftStatus status = param->kind == WEFT_PARAM_COLOUR
                                  ? read_colour(text, param->range.text != NULL, out, err)
                                  : read_list(text, param->type, count, out, err);
    if (status == WEFT_OK)
        return weft_zeta_check_values(param, out, err);
    /* What the type holds is not all that there is to know. */
    if (status == WEFT_INVALID && err && param->range.text) {
        const WeftError reason = *err;
        weft_fail(err, status, "%s; it must be %s", reason.message, param->range.text);
    }
    return status;
}

const char *weft_zeta_default_text(WeftArena *arena, const WeftZetaParam *param)
{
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
        weft_zeta_scalar_print(&text, param->type, value);
    }
    const char *copy = text.failed ? NULL : weft_arena_string(arena, text.data, text.size);
    weft_text_release(&text);
    return copy;
}
