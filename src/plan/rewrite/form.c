#include "plan/rewrite/form.h"

#include <math.h>

/* A 31 x 31 window, with room to spare. */
enum { MAX_TERMS = 1024 };
static const double Q15 = 32768;

double weft_magnitude(WeftInterval range)
{
    return fmax(fabs(range.low), fabs(range.high));
}

static double size_of(const WeftTerm *term)
{
    return fmax(fabs(term->low), fabs(term->high));
}

static WeftTerm *new_terms(WeftForms *forms, size_t count)
{
    WeftTerm *terms = count <= MAX_TERMS ? WEFT_NEW(&forms->arena, WeftTerm, count + 1) : NULL;
    if (!terms && count <= MAX_TERMS)
        forms->ir->status = WEFT_NO_MEMORY;
    forms->failed |= !terms;
    return terms;
}

WeftForm weft_form_of_term(WeftForms *forms, WeftTerm term, double error)
{
    static const WeftTerm nothing = {.weight = 1};
    WeftTerm *terms = new_terms(forms, 1);
    forms->failed |= !(size_of(&term) <= INT16_MAX);
    if (terms)
        terms[0] = term;
    return (WeftForm){terms ? terms : &nothing, 1, 0, error};
}

WeftForm weft_form_scaled(WeftForms *forms, WeftForm form, double factor)
{
    WeftTerm *terms = new_terms(forms, form.count);
    const uint32_t count = terms && factor != 0 ? form.count : 0;
    for (uint32_t i = 0; i < count; i++) {
        terms[i] = form.terms[i];
        terms[i].weight *= factor;
    }
    return (WeftForm){terms, count, form.constant * factor, form.error * fabs(factor)};
}

WeftForm weft_form_sum(WeftForms *forms, WeftForm a, WeftForm b)
{
    WeftTerm *terms = new_terms(forms, (size_t)a.count + b.count);
    if (!terms)
        return (WeftForm){0};
    uint32_t count = a.count;
    for (uint32_t i = 0; i < a.count; i++)
        terms[i] = a.terms[i];
    for (uint32_t i = 0; i < b.count; i++) {
        uint32_t at = 0;
        while (at < count && terms[at].value != b.terms[i].value)
            at++;
        if (at == count)
            terms[count++] = b.terms[i];
        else if ((terms[at].weight += b.terms[i].weight) == 0)
            terms[at] = terms[--count];
    }
    return (WeftForm){terms, count, a.constant + b.constant, a.error + b.error};
}

WeftInterval weft_form_range(WeftForm form)
{
    WeftInterval range = {form.constant, form.constant, false};
    for (uint32_t i = 0; i < form.count; i++) {
        const WeftTerm *term = &form.terms[i];
        range.low += term->weight * (term->weight < 0 ? term->high : term->low);
        range.high += term->weight * (term->weight < 0 ? term->low : term->high);
    }
    return range;
}

double weft_form_largest_scale(WeftForms *forms, WeftForm form, double unit)
{
    /* Each term may be rounded up by a step and a half. */
    const double room = INT16_MAX - 1.5 * form.count - 1;
    const double size = fmax(weft_magnitude(weft_form_range(form)), 0x1p-12);
    if (!(size < 0x1p30)) {
        forms->failed = true;
        return unit;
    }
    return ldexp(unit, (int)floor(log2(room / (size * unit))));
}

bool weft_form_is_whole(WeftForm form, double scale)
{
    for (uint32_t i = 0; i < form.count; i++) {
        const double weight = form.terms[i].weight * scale;
        if (!(fabs(weight - round(weight)) * size_of(&form.terms[i]) < 0.01))
            return false;
    }
    return true;
}

int weft_spare_bits(double low, double high)
{
    int bits = 0;
    while (bits < 14 && ldexp(fmax(fabs(low), fabs(high)), bits + 1) <= INT16_MAX)
        bits++;
    return bits;
}

/* A 16-bit sum in the making. It may wrap on the way, as long as the total fits. */
typedef struct Total {
    WeftIr *ir;
    WeftValue value;
    double low, high;
    double error; /* In steps. */
    bool wrapped;
} Total;

static void add_to(Total *total, WeftValue value, double low, double high, bool subtract)
{
    if (!total->value && !subtract)
        total->value = value;
    else
        total->value = weft_ir_binary(
            total->ir, subtract ? WEFT_OP_SUB : WEFT_OP_ADD,
            total->value ? total->value : weft_ir_int(total->ir, WEFT_I16, 0), value);
    total->low += subtract ? -high : low;
    total->high += subtract ? -low : high;
    total->wrapped |= fmin(low, total->low) < INT16_MIN || fmax(high, total->high) > INT16_MAX;
}

static void add_whole_multiple(Total *total, const WeftTerm *term, double factor)
{
    int exponent = 0;
    const double size = fabs(factor);
    const bool shifts = frexp(size, &exponent) == 0.5 && exponent < 16;
    const WeftValue product =
        shifts ? weft_body_with(total->ir, WEFT_OP_SHL, term->value, exponent - 1)
               : weft_body_with(total->ir, WEFT_OP_MUL, term->value, fmod(size, 65536));
    add_to(total, product, term->low * size, term->high * size, factor < 0);
}

/* Adds `term->weight` times the term. MUL_Q15 takes only fractions, so a larger weight is met by
 * shifting the value up; always as far as it goes, so that several sums share the shift. */
static void add_multiple(Total *total, const WeftTerm *term)
{
    double weight = term->weight;
    const double size = size_of(term);
    if (fabs(weight - round(weight)) * size < 0.5) {
        total->error += fabs(weight - round(weight)) * size;
        if (round(weight) != 0)
            add_whole_multiple(total, term, round(weight));
        return;
    }
    const int shift = fabs(weight) < 1 && size >= 1024 ? 0 : weft_spare_bits(term->low, term->high);
    const double lift = ldexp(1, shift);
    if (fabs(round(weight / lift * Q15)) > INT16_MAX) {
        add_whole_multiple(total, term, round(weight));
        weight -= round(weight);
    }
    const double factor = round(weight / lift * Q15);
    const double actual = factor * lift / Q15;
    const WeftValue lifted = weft_body_with(total->ir, WEFT_OP_SHL, term->value, shift);
    const double ends[2] = {floor(term->low * actual + 0.5), floor(term->high * actual + 0.5)};
    add_to(total, weft_body_with(total->ir, WEFT_OP_MUL_Q15, lifted, factor),
           fmin(ends[0], ends[1]), fmax(ends[0], ends[1]), false);
    total->error += 0.5 + fabs(actual - weight) * size;
}

/* Adds up the terms from `first` on that have its weight, as the taps of a symmetric window do, so
 * that they share one multiplication. Those that it takes get a weight of zero. */
static WeftTerm gather_alike(Total *total, WeftTerm *terms, uint32_t first, uint32_t count)
{
    WeftTerm sum = terms[first];
    for (uint32_t i = first + 1; i < count; i++) {
        const bool subtract = (terms[i].weight < 0) != (sum.weight < 0);
        const double slip = fabs(fabs(terms[i].weight) - fabs(sum.weight)) * size_of(&terms[i]);
        WeftTerm next = sum;
        next.low += subtract ? -terms[i].high : terms[i].low;
        next.high += subtract ? -terms[i].low : terms[i].high;
        if (terms[i].weight == 0 || slip > 0.01 || size_of(&next) > INT16_MAX)
            continue;
        next.value = weft_ir_binary(total->ir, subtract ? WEFT_OP_SUB : WEFT_OP_ADD, sum.value,
                                    terms[i].value);
        total->error += slip;
        terms[i].weight = 0;
        sum = next;
    }
    return sum;
}

WeftForm weft_form_round(WeftForms *forms, WeftForm form, double scale)
{
    WeftIr *ir = forms->ir;
    Total total = {.ir = ir};
    WeftTerm *terms = new_terms(forms, form.count);
    for (uint32_t i = 0; terms && i < form.count; i++) {
        terms[i] = form.terms[i];
        terms[i].weight *= scale;
        forms->failed |= !(fabs(terms[i].weight) < 0x1p30);
    }
    const double constant = round(form.constant * scale);
    forms->failed |= !(fabs(constant) < 0x1p30);
    if (forms->failed || !terms)
        return weft_form_of_term(forms, (WeftTerm){.weight = 1}, 0);

    for (uint32_t i = 0; i < form.count; i++) {
        if (terms[i].weight != 0) {
            const WeftTerm alike = gather_alike(&total, terms, i, form.count);
            add_multiple(&total, &alike);
        }
    }
    add_to(&total, weft_ir_int(ir, WEFT_I16, (int64_t)constant), constant, constant, false);
    total.error += fabs(constant - form.constant * scale);

    /* A weight that was split in two makes the sum of the parts' ranges too wide. */
    const WeftInterval real = weft_form_range(form);
    const double low = fmax(total.low, floor(real.low * scale - total.error));
    const double high = fmin(total.high, ceil(real.high * scale + total.error));
    WeftValue value = total.value;
    if ((total.wrapped || low > total.low || high < total.high) && low >= -INT16_MAX &&
        high <= INT16_MAX)
        value = weft_body_assume(ir, value, (WeftInterval){low, high, false});
    return weft_form_of_term(forms, (WeftTerm){value, 1 / scale, low, high},
                             form.error + total.error / scale);
}
