// A negated number that is shifted or divided, and then added, is negated first.
// offload: 1
#include <stdio.h>

enum { N = 600, WAYS = 9 };
static long out[N];

static int opposite(int x) { return 0 - x; }

int main(void)
{
    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        unsigned u = i;
        long sum = 0;
        for (int k = 0; k < WAYS; k++) {
            int x = i + k;
            sum += x + (-x >> 1) + -x % 7;
            sum += x + (opposite(x) >> 2) + x * -1 / 4 + (u + k + (-(u + k) >> 3));
            sum += (-(long)x >> 1) + (int)(-(long)x) / 8 + x / -1 + -1u * u;
        }
        out[i] = sum;
    }
    unsigned long h = 1;
    for (int i = 0; i < N; i++)
        h = h * 1000003 + out[i];
    printf("%016lx\n", h);
    return 0;
}
