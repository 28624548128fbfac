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

/* Copies of a constant length are single moves, and a reduction folds thousands of numbers. */
static void copy(void *to, const void *from, size_t bytes)
{
    if (bytes == sizeof(long))
        memcpy(to, from, sizeof(long));
    else if (bytes == sizeof(int))
        memcpy(to, from, sizeof(int));
    else
        memcpy(to, from, bytes);
}

static unsigned long load_bits(char letter, const void *from)
{
    unsigned long bits = 0;
    unsigned word;
    if (scalar_bytes(letter) == sizeof word) { /* half a store would stall the load of `bits` */
        memcpy(&word, from, sizeof word);
        return word;
    }
    copy(&bits, from, scalar_bytes(letter));
    return bits;
}

static double load_real(char letter, const void *from)
{
    union hm_rt_value value;
    if (letter == 'f') {
        memcpy(&value.f, from, sizeof value.f);
        return value.f;
    }
    memcpy(&value.d, from, sizeof value.d);
    return value.d;
}

long double scalar_load(char letter, const void *from)
{
    size_t spare_bits = 64 - 8 * scalar_bytes(letter);
    if (scalar_is_real(letter))
        return load_real(letter, from);
    if (letter >= 'a')
        return (long)(load_bits(letter, from) << spare_bits) >> spare_bits;
    return load_bits(letter, from);
}

static void store_real(char letter, void *to, double real)
{
    if (letter == 'f')
        memcpy(to, &(float){ (float)real }, sizeof(float));
    else
        memcpy(to, &real, sizeof real);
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

static double fold_reals(int operation, double a, double b)
{
    if (operation == HM_RT_SUM)
        return a + b;
    return operation == HM_RT_PRODUCT ? a * b : (double)fold_bits(operation, a != 0, b != 0);
}

void scalar_fold(char letter, int operation, void *total, const void *part)
{
    if (operation == HM_RT_MIN || operation == HM_RT_MAX) {
        long double a = scalar_load(letter, total), b = scalar_load(letter, part);
        if (operation == HM_RT_MIN ? b < a : b > a)
            copy(total, part, scalar_bytes(letter));
    } else if (scalar_is_real(letter)) {
        store_real(letter, total,
                   fold_reals(operation, load_real(letter, total), load_real(letter, part)));
    } else {
        unsigned long bits =
            fold_bits(operation, load_bits(letter, total), load_bits(letter, part));
        bits = letter == '?' ? bits != 0 : bits;
        copy(total, &bits, scalar_bytes(letter));
    }
}

/* Pairwise, which keeps a sum of thousands of parts as accurate as one of a few. */
static double sum_reals(char letter, const char *parts, size_t stride, size_t count)
{
    enum { FEW = 16 };
    size_t half = count / 2;
    if (count > FEW)
        return sum_reals(letter, parts, stride, half) +
               sum_reals(letter, parts + half * stride, stride, count - half);
    double sum = -0.0;
    for (size_t i = 0; i < count; i++)
        sum += load_real(letter, parts + i * stride);
    return sum;
}

void scalar_fold_many(char letter, int operation, void *total, const char *parts, size_t stride,
                      size_t count)
{
    if (scalar_is_real(letter) && operation == HM_RT_SUM) {
        store_real(letter, total,
                   load_real(letter, total) + sum_reals(letter, parts, stride, count));
        return;
    }
    if (operation == HM_RT_MIN || operation == HM_RT_MAX) { /* a part that is NaN must hide none */
        for (size_t i = 0; i < count; i++)
            scalar_fold(letter, operation, total, parts + i * stride);
        return;
    }
    /* The parts are folded first, as a thread's would be, before the variable's own value. */
    union hm_rt_value all;
    copy(&all, parts, scalar_bytes(letter));
    for (size_t i = 1; i < count; i++)
        scalar_fold(letter, operation, &all, parts + i * stride);
    scalar_fold(letter, operation, total, &all);
}
