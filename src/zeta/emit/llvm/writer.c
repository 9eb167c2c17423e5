#include "zeta/emit/llvm/writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct WeftLlTable {
    struct WeftLlTable *next;
    const void *data;
    size_t size;
    WeftLl address;
} WeftLlTable;

void weft_writer_release(WeftWriter *w)
{
    weft_text_release(&w->globals);
    weft_text_release(&w->declarations);
    weft_text_release(&w->slots);
    weft_text_release(&w->body);
    weft_arena_release(&w->arena);
}

bool weft_writer_failed(const WeftWriter *w)
{
    return w->failed || w->globals.failed || w->declarations.failed || w->slots.failed ||
           w->body.failed;
}

void *weft_ll_alloc(WeftWriter *w, size_t count, size_t size)
{
    void *memory = weft_arena_alloc(&w->arena, WEFT_MAX(count, 1), size);
    w->failed |= !memory;
    return memory;
}

WeftLlType weft_ll_ints(int bits, int lanes)
{
    return (WeftLlType){'i', (uint8_t)bits, (uint16_t)lanes};
}

WeftLlType weft_ll_pointer(void)
{
    return (WeftLlType){'p', 64, 0};
}

int weft_ll_bytes(WeftLl value)
{
    return WEFT_MAX(value.type.lanes, 1) * value.type.bits / 8;
}

static void put(WeftText *text, const char *string)
{
    weft_text_append(text, string, strlen(string));
}

/* Most of a module is numbers, and printf() would be most of the time spent on it. */
static void put_number(WeftText *text, const char *prefix, int64_t value)
{
    char digits[24];
    size_t at = sizeof digits;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do {
        digits[--at] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (value < 0)
        digits[--at] = '-';
    put(text, prefix);
    weft_text_append(text, digits + at, sizeof digits - at);
}

static void put_type(WeftText *text, WeftLlType type)
{
    if (type.lanes) {
        put_number(text, "<", type.lanes);
        put(text, " x ");
    }
    if (type.kind == 'i')
        put_number(text, "i", type.bits);
    else if (type.kind == 'f')
        put(text, type.bits == 32 ? "float" : "double");
    else
        put(text, type.kind == 'p' ? "ptr" : "void");
    if (type.lanes)
        put(text, ">");
}

static void put_operand(WeftText *text, WeftLl value, bool typed)
{
    if (typed) {
        put_type(text, value.type);
        put(text, " ");
    }
    if (value.text)
        put(text, value.text);
    else
        put_number(text, "%v", value.id);
}

static void put_line(WeftText *text, const char *format, va_list args)
{
    for (const char *mark; (mark = strchr(format, '$')); format = mark + 2) {
        weft_text_append(text, format, (size_t)(mark - format));
        if (mark[1] == 'v' || mark[1] == 'n')
            put_operand(text, va_arg(args, WeftLl), mark[1] == 'v');
        else if (mark[1] == 't')
            put_type(text, va_arg(args, WeftLlType));
        else if (mark[1] == 'l')
            put_number(text, "label %b", va_arg(args, WeftLabel));
        else if (mark[1] == 'd')
            put_number(text, "", va_arg(args, int));
        else
            put(text, va_arg(args, const char *));
    }
    put(text, format);
    put(text, "\n");
}

static WeftLl start_result(WeftWriter *w, WeftText *text, WeftLlType type)
{
    const WeftLl result = {.type = type, .id = ++w->last_id};
    put_number(text, "  %v", result.id);
    put(text, " = ");
    return result;
}

WeftLl weft_ll_op(WeftWriter *w, WeftLlType type, const char *format, ...)
{
    const WeftLl result = start_result(w, &w->body, type);
    va_list args;
    va_start(args, format);
    put_line(&w->body, format, args);
    va_end(args);
    return result;
}

void weft_ll_do(WeftWriter *w, const char *format, ...)
{
    put(&w->body, "  ");
    va_list args;
    va_start(args, format);
    put_line(&w->body, format, args);
    va_end(args);
}

/* Takes `text`. */
static WeftLl constant(WeftWriter *w, WeftLlType type, WeftText *text)
{
    const char *copy = text->failed ? NULL : weft_arena_string(&w->arena, text->data, text->size);
    weft_text_release(text);
    w->failed |= !copy;
    return copy ? (WeftLl){.type = type, .text = copy} : weft_ll_zero(type);
}

WeftLl weft_ll_zero(WeftLlType type)
{
    const bool is_bool = type.bits == 1 && !type.lanes;
    return (WeftLl){.type = type, .text = is_bool ? "false" : "zeroinitializer"};
}

static int64_t sign_extend(int64_t value, int bits)
{
    const uint64_t sign = UINT64_C(1) << ((bits - 1) & 63);
    return (int64_t)((((uint64_t)value & (sign - 1 + sign)) ^ sign) - sign);
}

WeftLl weft_ll_int(WeftWriter *w, WeftLlType type, int64_t value)
{
    WeftText text = {0};
    if (type.bits == 1)
        put(&text, value & 1 ? "true" : "false");
    else
        put_number(&text, "", sign_extend(value, type.bits));
    return weft_ll_splat(w, constant(w, weft_ll_ints(type.bits, 0), &text), type.lanes);
}

WeftLl weft_ll_i32(WeftWriter *w, int64_t value)
{
    return weft_ll_int(w, weft_ll_ints(32, 0), value);
}

/* Both sizes are written as the bits of a double, which no locale can alter. */
WeftLl weft_ll_float(WeftWriter *w, WeftLlType type, double value)
{
    const double rounded = type.bits == 32 ? (double)(float)value : value;
    uint64_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    WeftText text = {0};
    weft_text_printf(&text, "0x%016" PRIX64, bits);
    return weft_ll_splat(w, constant(w, (WeftLlType){'f', type.bits, 0}, &text), type.lanes);
}

WeftLl weft_ll_list(WeftWriter *w, WeftLlType type, const int32_t *values)
{
    WeftText text = {0};
    for (int i = 0; i < type.lanes; i++) {
        put_number(&text, i ? ", i" : "<i", type.bits);
        put_number(&text, " ", sign_extend(values[i], type.bits));
    }
    put(&text, ">");
    return constant(w, type, &text);
}

WeftLl weft_ll_iota(WeftWriter *w, int lanes)
{
    int32_t values[WEFT_LL_MAX_ELEMENTS] = {0};
    for (int i = 0; i < lanes; i++)
        values[i] = i;
    return weft_ll_list(w, weft_ll_ints(32, lanes), values);
}

static void put_bytes(WeftText *text, const uint8_t *bytes, size_t size)
{
    static const char hex[] = "0123456789ABCDEF";
    enum { BATCH = 1024 };
    char escapes[3 * BATCH];
    for (size_t done = 0; done < size; done += BATCH) {
        const size_t count = WEFT_MIN(size - done, BATCH);
        for (size_t i = 0; i < count; i++) {
            escapes[3 * i] = '\\';
            escapes[3 * i + 1] = hex[bytes[done + i] >> 4];
            escapes[3 * i + 2] = hex[bytes[done + i] & 15];
        }
        weft_text_append(text, escapes, 3 * count);
    }
}

WeftLl weft_ll_table(WeftWriter *w, const void *data, size_t size)
{
    for (const WeftLlTable *table = w->tables; table; table = table->next) {
        if (table->size == size && (size == 0 || memcmp(table->data, data, size) == 0))
            return table->address;
    }
    WeftLlTable *table = weft_ll_alloc(w, 1, sizeof *table);
    uint8_t *copy = weft_ll_alloc(w, size + WEFT_LL_TABLE_SLACK, 1);
    if (!table || !copy)
        return weft_ll_zero(weft_ll_pointer());
    if (size)
        memcpy(copy, data, size);
    WeftText name = {0};
    put_number(&name, "@table", ++w->last_id);
    *table = (WeftLlTable){w->tables, copy, size, constant(w, weft_ll_pointer(), &name)};
    w->tables = table;

    weft_text_printf(&w->globals, "%s = private unnamed_addr constant [%zu x i8] c\"",
                     table->address.text, size + WEFT_LL_TABLE_SLACK);
    put_bytes(&w->globals, copy, size + WEFT_LL_TABLE_SLACK);
    put(&w->globals, "\", align 64\n");
    return table->address;
}

WeftLl weft_ll_binary(WeftWriter *w, const char *name, WeftLl a, WeftLl b)
{
    return weft_ll_op(w, a.type, "$s $v, $n", name, a, b);
}

WeftLl weft_ll_with(WeftWriter *w, const char *name, WeftLl a, int64_t b)
{
    return weft_ll_binary(w, name, a, weft_ll_int(w, a.type, b));
}

WeftLl weft_ll_compare(WeftWriter *w, const char *name, WeftLl a, WeftLl b)
{
    return weft_ll_op(w, weft_ll_ints(1, a.type.lanes), "$s $v, $n", name, a, b);
}

WeftLl weft_ll_select(WeftWriter *w, WeftLl condition, WeftLl yes, WeftLl no)
{
    return weft_ll_op(w, yes.type, "select $v, $v, $v", condition, yes, no);
}

WeftLl weft_ll_convert(WeftWriter *w, const char *name, WeftLl a, WeftLlType type)
{
    if (a.type.kind == type.kind && a.type.bits == type.bits && a.type.lanes == type.lanes)
        return a;
    return weft_ll_op(w, type, "$s $v to $t", name, a, type);
}

WeftLl weft_ll_resize(WeftWriter *w, WeftLl a, int bits, bool is_signed)
{
    const char *name = bits < a.type.bits ? "trunc" : is_signed ? "sext" : "zext";
    return weft_ll_convert(w, name, a, weft_ll_ints(bits, a.type.lanes));
}

WeftLl weft_ll_view(WeftWriter *w, WeftLl a, char kind, int bits)
{
    const WeftLlType type = {kind, (uint8_t)bits, (uint16_t)(a.type.lanes * a.type.bits / bits)};
    return weft_ll_convert(w, "bitcast", a, type);
}

WeftLl weft_ll_call(WeftWriter *w, WeftLlType type, const char *name, int count, const WeftLl *args)
{
    char callee[96];
    snprintf(callee, sizeof callee, " @llvm.%s(", name);
    if (!w->declarations.data || !strstr(w->declarations.data, callee)) {
        put(&w->declarations, "declare ");
        put_type(&w->declarations, type);
        for (int i = 0; i < count; i++) {
            put(&w->declarations, i ? ", " : callee);
            put_type(&w->declarations, args[i].type);
        }
        put(&w->declarations, ")\n");
    }
    WeftLl result = {0};
    if (type.kind)
        result = start_result(w, &w->body, type);
    put(&w->body, type.kind ? "call " : "  call ");
    put_type(&w->body, type);
    for (int i = 0; i < count; i++) {
        put(&w->body, i ? ", " : callee);
        put_operand(&w->body, args[i], true);
    }
    put(&w->body, ")\n");
    return result;
}

WeftLl weft_ll_intrinsic(WeftWriter *w, const char *name, WeftLl a, WeftLl b)
{
    char full[64];
    if (a.type.lanes)
        snprintf(full, sizeof full, "%s.v%d%c%d", name, a.type.lanes, a.type.kind, a.type.bits);
    else
        snprintf(full, sizeof full, "%s.%c%d", name, a.type.kind, a.type.bits);
    const WeftLl args[] = {a, b};
    return weft_ll_call(w, a.type, full, b.type.kind ? 2 : 1, args);
}

WeftLl weft_ll_reduce(WeftWriter *w, const char *name, WeftLl bools)
{
    char full[64];
    snprintf(full, sizeof full, "vector.reduce.%s.v%di1", name, bools.type.lanes);
    return weft_ll_call(w, weft_ll_ints(1, 0), full, 1, &bools);
}

WeftLl weft_ll_splat(WeftWriter *w, WeftLl scalar, int lanes)
{
    if (lanes == 0)
        return scalar;
    const WeftLlType type = {scalar.type.kind, scalar.type.bits, (uint16_t)lanes};
    if (!scalar.text) {
        const WeftLl one = weft_ll_op(w, type, "insertelement $t poison, $v, i32 0", type, scalar);
        return weft_ll_op(w, type, "shufflevector $v, $t poison, $v", one, type,
                          weft_ll_zero(weft_ll_ints(32, lanes)));
    }
    WeftText text = {0};
    for (int i = 0; i < lanes; i++) {
        put(&text, i ? ", " : "<");
        put_operand(&text, scalar, true);
    }
    put(&text, ">");
    return constant(w, type, &text);
}

WeftLl weft_ll_shuffle(WeftWriter *w, WeftLl a, WeftLl b, const int32_t *picks, int count)
{
    return weft_ll_op(w, (WeftLlType){a.type.kind, a.type.bits, (uint16_t)count},
                      "shufflevector $v, $v, $v", a, b,
                      weft_ll_list(w, weft_ll_ints(32, count), picks));
}

WeftLl weft_ll_slice(WeftWriter *w, WeftLl a, int first, int step, int count)
{
    if (first == 0 && step == 1 && count == a.type.lanes)
        return a;
    int32_t picks[WEFT_LL_MAX_ELEMENTS] = {0};
    for (int i = 0; i < count; i++)
        picks[i] = first + i * step;
    return weft_ll_shuffle(w, a, (WeftLl){.type = a.type, .text = "poison"}, picks, count);
}

WeftLl weft_ll_concat(WeftWriter *w, const WeftLl *parts, int count)
{
    if (count <= 1)
        return parts[0];
    int half = 1;
    while (half * 2 < count)
        half *= 2;
    const WeftLl low = weft_ll_concat(w, parts, half);
    WeftLl high = weft_ll_concat(w, parts + half, count - half);
    const int total = low.type.lanes + high.type.lanes;
    int32_t picks[WEFT_LL_MAX_ELEMENTS] = {0};
    if (high.type.lanes < low.type.lanes) {
        /* Both sides of a shuffle have one type. The padding is never picked. */
        for (int i = 0; i < low.type.lanes; i++)
            picks[i] = WEFT_MIN(i, high.type.lanes);
        high = weft_ll_shuffle(w, high, (WeftLl){.type = high.type, .text = "poison"}, picks,
                               low.type.lanes);
    }
    for (int i = 0; i < total; i++)
        picks[i] = i;
    return weft_ll_shuffle(w, low, high, picks, total);
}

WeftLl weft_ll_index(WeftWriter *w, WeftLl address, WeftLl unsigned_index, int size)
{
    return weft_ll_op(w, address.type, "getelementptr [$d x i8], $v, $v", size, address,
                      weft_ll_resize(w, unsigned_index, 64, false));
}

WeftLl weft_ll_offset(WeftWriter *w, WeftLl address, int64_t bytes)
{
    if (bytes == 0)
        return address;
    return weft_ll_op(w, address.type, "getelementptr i8, $v, $v", address,
                      weft_ll_int(w, weft_ll_ints(64, 0), bytes));
}

WeftLl weft_ll_load(WeftWriter *w, WeftLlType type, WeftLl address)
{
    return weft_ll_op(w, type, "load $t, $v, align 1", type, address);
}

WeftLl weft_ll_load_fixed(WeftWriter *w, WeftLlType type, WeftLl address)
{
    return weft_ll_op(w, type, "load $t, $v, align 1, !invariant.load !0", type, address);
}

void weft_ll_store(WeftWriter *w, WeftLl value, WeftLl address)
{
    weft_ll_do(w, "store $v, $v, align 1", value, address);
}

void weft_ll_store_masked(WeftWriter *w, WeftLl integers, WeftLl address, WeftLl bools)
{
    char name[64];
    snprintf(name, sizeof name, "masked.store.v%di%d.p0", integers.type.lanes, integers.type.bits);
    const WeftLl args[] = {integers, address, weft_ll_i32(w, 1), bools};
    weft_ll_call(w, (WeftLlType){0}, name, 4, args);
}

WeftSlot weft_ll_slot(WeftWriter *w, WeftLl first_value)
{
    const WeftSlot slot = {start_result(w, &w->slots, weft_ll_pointer()), first_value.type};
    put(&w->slots, "alloca ");
    put_type(&w->slots, slot.type);
    put(&w->slots, "\n");
    weft_ll_set(w, slot, first_value);
    return slot;
}

WeftLl weft_ll_get(WeftWriter *w, WeftSlot slot)
{
    return weft_ll_load(w, slot.type, slot.address);
}

void weft_ll_set(WeftWriter *w, WeftSlot slot, WeftLl value)
{
    weft_ll_store(w, value, slot.address);
}

WeftLl weft_ll_stack(WeftWriter *w, int bytes)
{
    const WeftLl address = start_result(w, &w->slots, weft_ll_pointer());
    weft_text_printf(&w->slots, "alloca [%d x i8], align 64\n", bytes);
    return address;
}

WeftLabel weft_ll_label(WeftWriter *w)
{
    return ++w->last_id;
}

static void start_block(WeftWriter *w, WeftLabel label)
{
    put_number(&w->body, "b", label);
    put(&w->body, ":\n");
}

void weft_ll_jump(WeftWriter *w, WeftLabel target, WeftLabel next)
{
    weft_ll_do(w, "br $l", target);
    start_block(w, next);
}

void weft_ll_enter(WeftWriter *w, WeftLabel next)
{
    weft_ll_jump(w, next, next);
}

static void branch(WeftWriter *w, WeftLl condition, WeftLabel otherwise, const char *weights)
{
    const WeftLabel next = weft_ll_label(w);
    weft_ll_do(w, "br $v, $l, $l$s", condition, next, otherwise, weights);
    start_block(w, next);
}

void weft_ll_require(WeftWriter *w, WeftLl condition, WeftLabel otherwise)
{
    branch(w, condition, otherwise, "");
}

void weft_ll_expect(WeftWriter *w, WeftLl condition, WeftLabel rarely)
{
    branch(w, condition, rarely, ", !prof !1");
}

WeftLlLoop weft_ll_loop(WeftWriter *w, WeftLl first)
{
    WeftLlLoop loop = {.slot = weft_ll_slot(w, first)};
    loop.head = weft_ll_label(w);
    weft_ll_enter(w, loop.head);
    loop.counter = weft_ll_get(w, loop.slot);
    return loop;
}

void weft_ll_repeat(WeftWriter *w, const WeftLlLoop *loop, int step, WeftLl end)
{
    const WeftLl next = weft_ll_with(w, "add", loop->counter, step);
    weft_ll_set(w, loop->slot, next);
    weft_ll_require(w, weft_ll_compare(w, "icmp eq", next, end), loop->head);
}

static void put_text(WeftText *out, const WeftText *text)
{
    if (text->size)
        weft_text_append(out, text->data, text->size);
}

void weft_writer_finish(WeftWriter *w, const char *signature, WeftText *out)
{
    put_text(out, &w->globals);
    put_text(out, &w->declarations);
    weft_text_printf(out, "\ndefine %s {\nentry:\n", signature);
    put_text(out, &w->slots);
    put_text(out, &w->body);
    put(out, "  ret void\n}\n\n!0 = !{}\n!1 = !{!\"branch_weights\", i32 1000, i32 1}\n");
}
