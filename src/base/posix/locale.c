/* Numbers as text, kept from the host program's locale: a comma for a decimal mark would corrupt
 * generated code and JSON. */
#define _POSIX_C_SOURCE 200809L

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

/* The C libraries keep the C locale as a constant, so this allocates nothing. */
static locale_t enter_c_locale(void)
{
    const locale_t c = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return c ? uselocale(c) : (locale_t)0;
}

static void leave_c_locale(locale_t previous)
{
    const int code = errno;
    if (previous)
        freelocale(uselocale(previous));
    errno = code;
}

double weft_parse_double(const char *text, const char **end)
{
    const locale_t previous = enter_c_locale();
    char *stop;
    const double value = strtod(text, &stop);
    leave_c_locale(previous);
    if (end)
        *end = stop;
    return value;
}

int weft_vsnprintf(char *out, size_t size, const char *format, va_list args)
{
    const locale_t previous = enter_c_locale();
    const int length = vsnprintf(out, size, format, args);
    leave_c_locale(previous);
    if (length < 0 && size)
        out[0] = 0;
    return length;
}
