/* Rewriting a number as C spells it, for strtod. */
#include "base/numeral.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

enum { GROUP_DIGITS = 3, LONGEST_NUMERAL = 127 };
static const char DIGITS[] = "0123456789";

/* The length of the thousands separator at `at`, or 0. */
static size_t separator_bytes(const char *at, char mark)
{
    const char *separators[] = { mark == '.' ? "," : ".", " ", "\u00a0", "\u202f", "'", "\u2019" };
    for (size_t i = 0; i < COUNT_OF(separators); i++)
        if (starts_with(at, separators[i]))
            return strlen(separators[i]);
    return 0;
}

bool numeral_read(const char *text, char mark, double *value)
{
    char plain[LONGEST_NUMERAL + 1], *end;
    if (strlen(text) > LONGEST_NUMERAL)
        return false;
    size_t sign = *text == '-' || *text == '+', digits = strspn(text + sign, DIGITS);
    bool may_group = digits > 0 && digits <= GROUP_DIGITS && text[sign] != '0';
    char *out = mempcpy(plain, text, sign + digits);
    text += sign + digits;
    for (size_t gap; may_group && (gap = separator_bytes(text, mark)); text += gap + GROUP_DIGITS) {
        if (strspn(text + gap, DIGITS) != GROUP_DIGITS)
            return false;
        out = mempcpy(out, text + gap, GROUP_DIGITS);
    }
    if (*text == mark) {
        *out++ = '.';
        text++;
    }
    if (text[strspn(text, "0123456789eE+-")]) /* strtod would also take "nan" and "0x1" */
        return false;
    memcpy(out, text, strlen(text) + 1);
    *value = strtod(plain, &end);
    return end > plain && !*end && isfinite(*value);
}
