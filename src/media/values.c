#include "media/values.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

static const struct {
    const char *name;
    WeftRational rate;
} named_rates[] = {
    {"ntsc", {30000, 1001}},  {"pal", {25, 1}},
    {"qntsc", {30000, 1001}}, {"qpal", {25, 1}},
    {"sntsc", {30000, 1001}}, {"spal", {25, 1}},
    {"film", {24, 1}},        {"ntsc-film", {24000, 1001}},
};

/* Reads one or more digits whose value is at most `largest`. */
static bool read_digits(const char **at, int64_t largest, int64_t *out)
{
    const char *start = *at;
    for (*out = 0; isdigit((unsigned char)**at); ++*at) {
        const int digit = **at - '0';
        if (*out > (largest - digit) / 10)
            return false;
        *out = *out * 10 + digit;
    }
    return *at != start;
}

static bool skip(const char **at, char wanted)
{
    const bool found = **at == wanted;
    *at += found;
    return found;
}

bool weft_value_integer(const char *text, int64_t *out)
{
    const bool negative = skip(&text, '-');
    if (!read_digits(&text, INT64_MAX, out) || *text)
        return false;
    *out = negative ? -*out : *out;
    return true;
}

bool weft_value_time(const char *text, int64_t *microseconds)
{
    /* Three centuries, so that sums of times and their nanoseconds still fit. */
    const int64_t largest = INT64_C(9000000000);
    const bool negative = skip(&text, '-');
    int64_t seconds = 0;
    if (!read_digits(&text, largest, &seconds))
        return false;
    int colons = 0;
    while (skip(&text, ':')) {
        int64_t part;
        if (++colons > 2 || !read_digits(&text, 59, &part))
            return false;
        seconds = seconds * 60 + part;
    }
    if (seconds > largest)
        return false;
    int64_t total = seconds * 1000000;
    if (skip(&text, '.'))
        for (int64_t weight = 100000; isdigit((unsigned char)*text); weight /= 10)
            total += (*text++ - '0') * weight;
    if (colons == 0 && strcmp(text, "ms") == 0)
        total /= 1000;
    else if (colons == 0 && strcmp(text, "us") == 0)
        total /= 1000000;
    else if (*text && (colons != 0 || strcmp(text, "s") != 0))
        return false;
    *microseconds = negative ? -total : total;
    return true;
}

bool weft_value_ratio(const char *text, WeftRational *out)
{
    const char *end;
    const double num = weft_parse_double(text, &end);
    double den = 1;
    if (skip(&end, '/') || skip(&end, ':'))
        den = weft_parse_double(end, &end);
    if (*end || !(num > 0 && num <= INT32_MAX && den > 0 && den <= INT32_MAX))
        return false;
    const bool whole = num == (int32_t)num && den == (int32_t)den;
    *out = whole ? weft_rational_make((int32_t)num, (int32_t)den)
                 : weft_rational_from_double(num / den, 1001000);
    return out->num > 0 && out->den > 0;
}

bool weft_value_rate(const char *text, WeftRational *out)
{
    for (size_t i = 0; i < WEFT_COUNT(named_rates); i++) {
        if (strcmp(text, named_rates[i].name) == 0) {
            *out = named_rates[i].rate;
            return true;
        }
    }
    return weft_value_ratio(text, out);
}
