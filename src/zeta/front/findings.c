/* From the words that an inspection recorded back to text. */
#include <inttypes.h>
#include <math.h>

#include "zeta/front/notes.h"

static void format(char *out, size_t size, const char *text, ...) WEFT_PRINTF(3, 4);
static void format(char *out, size_t size, const char *text, ...)
{
    va_list args;
    va_start(args, text);
    weft_vsnprintf(out, size, text, args);
    va_end(args);
}

/* In the fewest digits that give the same number again. */
static void write_float(WeftType type, double value, WeftText *out)
{
    char text[40] = "NaN";
    for (int digits = 6; digits <= 17 && !isnan(value); digits++) {
        format(text, sizeof text, "%.*g", digits, value);
        const char *end;
        const double read = weft_parse_double(text, &end);
        if (isinf(value) || (type == WEFT_F32 ? (float)read == (float)value : read == value))
            break;
    }
    weft_text_printf(out, "%s%s", text, text[strspn(text, "-0123456789")] ? "" : ".0");
}

static WeftScalar read_number(WeftType type, const uint32_t **words)
{
    uint64_t bits = *(*words)++;
    if (weft_type_info(type)->size == 8)
        bits |= (uint64_t) * (*words)++ << 32;
    if (!weft_type_info(type)->is_float)
        return weft_scalar_wrap(type, bits);
    const WeftScalar whole = {.u = bits};
    return weft_op_evaluate(WEFT_OP_BITCAST, type, type == WEFT_F32 ? WEFT_U32 : WEFT_U64, whole,
                            whole, whole);
}

void weft_site_write(const Site *site, const uint32_t *words, WeftText *out)
{
    const SiteNumber *number = site->numbers;
    for (const char *text = site->text;; text++, number++) {
        const size_t size = strcspn(text, SITE_NUMBER);
        weft_text_append(out, text, size);
        text += size;
        if (!*text)
            return;
        const WeftScalar value =
            number->is_known || !words ? number->known : read_number(number->type, &words);
        const WeftTypeInfo *info = weft_type_info(number->type);
        if (info->is_float)
            write_float(number->type, value.f, out);
        else if (number->type == WEFT_BOOL)
            weft_text_printf(out, "%s", value.u ? "true" : "false");
        else if (info->is_signed)
            weft_text_printf(out, "%" PRId64, value.i);
        else
            weft_text_printf(out, "%" PRIu64, value.u);
    }
}

static void start_line(const Site *site, int depth, WeftText *out)
{
    weft_text_printf(out, "\n%s:%u: %*s", site->span.source->path, (unsigned)site->span.line,
                     2 * depth, "");
}

static void print_sheet(const WeftInspection *inspection, size_t index, const uint32_t *all,
                        int depth, WeftText *out)
{
    const WeftSheet *sheet = &inspection->sheets[index];
    const Site *sites = inspection->sites, *sites_end = sites + inspection->site_count;
    const uint32_t *counts = all + sheet->offset, *words = counts, *end = words + sheet->words;
    for (const Site *site = sites; site < sites_end; site++)
        words += site->sheet == index && site->counter && words < end;
    while (words < end && *words && sites[*words - 1].words < (size_t)(end - words)) {
        const Site *site = &sites[*words - 1];
        start_line(site, depth, out);
        if (site->kind == SITE_IMAGE) {
            const WeftSheet *child = &inspection->sheets[site->child];
            int32_t at[2];
            weft_sheet_position(inspection, child->size, child->whole, at);
            weft_text_printf(out, "pixel [%d, %d] of %dx%d, plane %s", (int)at[0], (int)at[1],
                             (int)child->size[0], (int)child->size[1], child->plane);
            print_sheet(inspection, site->child, all, depth + 1, out);
        } else {
            weft_text_printf(out, "%s = ", site->name);
            weft_site_write(site, words + 1, out);
        }
        words += 1 + site->words;
    }
    if (words == end || *words)
        weft_text_printf(out, "\n(there is no room for more of this)");
    for (const Site *site = sites; site < sites_end; site++) {
        if (site->sheet != index || !site->counter || site->counter > sheet->words ||
            counts[site->counter - 1] <= MOST_TURNS_SHOWN)
            continue;
        start_line(site, depth, out);
        weft_text_printf(out, "(%s has %" PRIu32 " more values, which are not shown)", site->name,
                         counts[site->counter - 1] - MOST_TURNS_SHOWN);
    }
}

void weft_inspection_print(const WeftInspection *inspection, size_t sheet, const uint32_t *words,
                           WeftText *out)
{
    print_sheet(inspection, sheet, words, 0, out);
}

static const Site *site_of(const WeftInspection *inspection, uint32_t code)
{
    return &inspection->sites[(code & ((1U << WEFT_FAULT_RANK_SHIFT) - 1)) - 1];
}

/* Releases `text`, which is the message and the hint. */
static WeftStatus fail(const Site *site, WeftText *text, WeftError *err)
{
    Run run = {0};
    if (!text->failed)
        weft_run_report(&run, site->span, "%s", text->data);
    const WeftStatus status = text->failed || run.messages.failed
                                  ? weft_fail_memory(err)
                                  : weft_fail(err, WEFT_FAILED, "%s", run.messages.data);
    weft_text_release(&run.messages);
    weft_text_release(text);
    return status;
}

WeftStatus weft_inspection_fail_at_pixel(const WeftInspection *inspection, const uint32_t *fault,
                                         const int32_t pixel[2], int64_t frame, WeftError *err)
{
    const Site *site = site_of(inspection, fault[0]);
    const WeftSheet *sheet = &inspection->sheets[site->sheet];
    WeftText text = {0};
    weft_site_write(site, fault + 1, &text);
    int64_t probe[2] = {0};
    for (int axis = 0; axis < 2 && sheet->size[0]; axis++) {
        const int64_t size = sheet->size[axis], whole = sheet->whole[axis];
        probe[axis] = WEFT_MIN((pixel[axis] * whole + size - 1) / size, whole - 1);
    }
    if (sheet->size[0])
        weft_text_printf(&text, ", at pixel %d,%d of", (int)pixel[0], (int)pixel[1]);
    else
        weft_text_printf(&text, ", for every pixel of");
    if (sheet->plane)
        weft_text_printf(&text, " plane %s in", sheet->plane);
    weft_text_printf(
        &text, " frame %" PRId64 "\n--probe %d,%d,%" PRId64 " shows the values that lead to it",
        frame, (int)probe[0], (int)probe[1], frame);
    return fail(site, &text, err);
}

WeftStatus weft_inspection_fail_in_kernel(const WeftInspection *inspection, const uint32_t *words,
                                          WeftError *err)
{
    const Site *site = site_of(inspection, words[0]);
    const uint32_t *id = words + WEFT_FAULT_INVOCATION;
    char where[40];
    format(where, sizeof where, "%" PRIu32 ",%" PRIu32 ",%" PRIu32, id[0], id[1], id[2]);
    WeftText text = {0};
    weft_site_write(site, words + 1, &text);
    weft_text_printf(&text, ", in invocation %s\n--probe %s shows the values that lead to it",
                     where, where);
    return fail(site, &text, err);
}
