/* primes: counts the primes in windows of 32-bit numbers, by Miller and Rabin's test.
 * No arrays at all: only 64-bit remainders, which most candidates leave early. */
#include "program.h"

#include <stdbool.h>

enum { WINDOWS = 7, WINDOW_SPACING = 500000000 };

static uint64_t power_mod(uint64_t base, uint32_t exponent, uint32_t modulus)
{
    uint64_t result = 1;
    for (; exponent; exponent >>= 1) {
        if (exponent & 1)
            result = result * base % modulus;
        base = base * base % modulus;
    }
    return result;
}

static bool is_probable_prime(uint32_t n, uint32_t base)
{
    int twos = __builtin_ctz(n - 1);
    uint64_t x = power_mod(base, (n - 1) >> twos, n);
    if (x == 1)
        return true;
    for (int i = 1; i < twos && x != n - 1; i++)
        x = x * x % n;
    return x == n - 1;
}

/* For odd n over 61. No composite of 32 bits passes with all three bases. */
static bool is_prime(uint32_t n)
{
    if (n % 3 == 0 || n % 5 == 0 || n % 7 == 0)
        return false;
    return is_probable_prime(n, 2) && is_probable_prime(n, 7) && is_probable_prime(n, 61);
}

static void count(int n)
{
    long primes = 0;
    uint32_t largest = 0;
    for (uint32_t window = 1; window <= WINDOWS; window++) {
        uint32_t first = window * WINDOW_SPACING + 1;
#pragma omp parallel for reduction(+ : primes) reduction(max : largest)
        for (int i = 0; i < n; i++) {
            uint32_t candidate = first + 2 * i;
            if (is_prime(candidate)) {
                primes++;
                largest = candidate > largest ? candidate : largest;
            }
        }
    }
    printf("%d: primes %ld, largest %u\n", n, primes, largest);
}

int main(int argc, char **argv)
{
    const struct sizes sizes = {
        .meaning = "the count of odd numbers in a window",
        .least = 1,
        .most = WINDOW_SPACING / 2,
        .defaults = { 270, 1800, 12000, 80000, 540000 },
    };
    return run_sizes(argc, argv, &sizes, count);
}
