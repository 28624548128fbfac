// A compiler flag that changes what arithmetic means keeps every loop on the host.
// offload: 0
// flags: -fwrapv
#include <stdio.h>

int main(void)
{
    long negative = 0;
    #pragma omp parallel for reduction(+ : negative) /* stays: devices cannot honour -fwrapv */
    for (int i = 1; i < 1000; i++)
        negative += i * 7654321 < 0;
    printf("%ld\n", negative);
    return 0;
}
