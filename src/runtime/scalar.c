/* Loading and folding numbers by their letter. Hosts are little-endian. */
#include "runtime/scalar.h"

#include "runtime/abi.h"

#include <string.h>

size_t scalar_bytes(char letter)
{
    static const unsigned char beyond_one[128] = {
        ['h'] = 1, ['H'] = 1, ['i'] = 3, ['I'] = 3, ['f'] = 3, ['l'] = 7, ['L'] = 7, ['d'] = 7
    };
    return 1 + (size_t)beyond_one[letter & 127];
}

bool scalar_is_real(char letter)
{
    return letter == 'f' || letter == 'd';
}

static unsigned long load_bits(char letter, const void *from)
{
    unsigned long bits = 0;
    memcpy(&bits, from, scalar_bytes(letter));
    return bits;
}

long double scalar_load(char letter, const void *from)
{
    union hm_rt_value value = { .i = (long)load_bits(letter, from) };
    size_t spare_bits = 64 - 8 * scalar_bytes(letter);
    if (scalar_is_real(letter))
        return letter == 'f' ? value.f : value.d;
    if (letter >= 'a')
        return (long)((unsigned long)value.i << spare_bits) >> spare_bits;
    return (unsigned long)value.i;
}

static void store_real(char letter, void *to, double real)
{
    union hm_rt_value value = { .d = real };
    if (letter == 'f')
        value.f = (float)real;
    memcpy(to, &value, scalar_bytes(letter));
}

static unsigned long fold_bits(int operation, unsigned long a, unsigned long b)
{
    switch (operation) {
    case HM_RT_SUM:
        return a + b;
    case HM_RT_PRODUCT:
        return a * b;
    case HM_RT_BIT_AND:
        return a & b;
    case HM_RT_BIT_OR:
        return a | b;
    case HM_RT_BIT_XOR:
        return a ^ b;
    case HM_RT_AND:
        return a && b;
    default:
        return a || b;
    }
}

void scalar_fold(char letter, int operation, void *total, const void *part)
{
    long double a = scalar_load(letter, total), b = scalar_load(letter, part);
    if (operation == HM_RT_MIN || operation == HM_RT_MAX) {
        if (operation == HM_RT_MIN ? b < a : b > a)
            memcpy(total, part, scalar_bytes(letter));
    } else if (!scalar_is_real(letter)) {
        unsigned long bits =
            fold_bits(operation, load_bits(letter, total), load_bits(letter, part));
        bits = letter == '?' ? bits != 0 : bits;
        memcpy(total, &bits, scalar_bytes(letter));
    } else if (operation == HM_RT_SUM || operation == HM_RT_PRODUCT) {
        store_real(letter, total,
                   operation == HM_RT_SUM ? (double)a + (double)b : (double)a * (double)b);
    } else {
        store_real(letter, total, (double)fold_bits(operation, a != 0, b != 0));
    }
}
