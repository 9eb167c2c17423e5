/* Checking what a parameter is given against its #[range] and its #[len]. */
#include <inttypes.h>

#include "zeta/front/zeta.h"
#include "zeta/ir/ops.h"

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

void weft_zeta_scalar_print(WeftText *text, WeftType type, WeftScalar value)
{
    const WeftTypeInfo *info = weft_type_info(type);
    if (info->is_float)
        print_float(text, value.f, type);
    else if (type == WEFT_BOOL)
        weft_text_printf(text, "%s", value.u ? "true" : "false");
    else if (info->is_signed)
        weft_text_printf(text, "%" PRId64, value.i);
    else
        weft_text_printf(text, "%" PRIu64, value.u);
}

bool weft_zeta_range_holds(const WeftZetaRange *range, WeftType type, WeftScalar value)
{
    return !range->text ||
           (weft_op_evaluate(WEFT_OP_LE, WEFT_BOOL, type, range->low, value, value).u &&
            weft_op_evaluate(WEFT_OP_LE, WEFT_BOOL, type, value, range->high, value).u);
}

/* `index` counts from 0, and the message from 1. */
static WeftStatus refuse_scalar(const WeftZetaParam *param, size_t index, WeftScalar value,
                                WeftError *err)
{
    if (param->kind != WEFT_PARAM_VEC && param->count == 1)
        return weft_fail(err, WEFT_INVALID, "it must be %s", param->range.text);
    WeftText text = {0};
    weft_zeta_scalar_print(&text, param->type, value);
    const WeftStatus status = text.failed
                                  ? weft_fail_memory(err)
                                  : weft_fail(err, WEFT_INVALID, "value %zu is %s; each must be %s",
                                              index + 1, text.data, param->range.text);
    weft_text_release(&text);
    return status;
}

WeftStatus weft_zeta_check_values(const WeftZetaParam *param, const WeftScalar *values,
                                  WeftError *err)
{
    for (uint32_t i = 0; i < param->count; i++)
        if (!weft_zeta_range_holds(&param->range, param->type, values[i]))
            return refuse_scalar(param, i, values[i], err);
    return WEFT_OK;
}

WeftStatus weft_zeta_check_length(const WeftZetaParam *param, size_t size, WeftError *err)
{
    const size_t item = (size_t)param->count * weft_type_info(param->type)->size;
    if (item == 0)
        return WEFT_OK;
    if (size % item != 0)
        return weft_fail(err, WEFT_INVALID, "it has %zu bytes, but an item of a %s has %zu%s%s",
                         size, param->type_name, item,
                         param->length.text ? ", and the length must be " : "",
                         param->length.text ? param->length.text : "");
    if (!weft_zeta_range_holds(&param->length, WEFT_U64, (WeftScalar){.u = size / item}))
        return weft_fail(err, WEFT_INVALID, "it has %zu item%s, but the length must be %s",
                         size / item, size == item ? "" : "s", param->length.text);
    return WEFT_OK;
}

WeftStatus weft_zeta_check_table(const WeftZetaParam *param, const void *table, size_t size,
                                 WeftError *err)
{
    const WeftStatus status = weft_zeta_check_length(param, size, err);
    if (status != WEFT_OK || !param->range.text)
        return status;
    for (size_t i = 0; i < size / weft_type_info(param->type)->size; i++) {
        const WeftScalar value = weft_scalar_load(param->type, table, i);
        if (!weft_zeta_range_holds(&param->range, param->type, value))
            return refuse_scalar(param, i, value, err);
    }
    return WEFT_OK;
}
