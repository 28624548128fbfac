// A pragma that changes gcc's options, and a macro that it defines, mean what they do under gcc.
// offload: 0
#pragma GCC optimize("Os")
#include <stdio.h>

int main(void)
{
    long sum = 0;
    #pragma omp parallel for reduction(+ : sum) /* stays: options with a pragma */
    for (int i = 0; i < 1000; i++)
        sum += i;
#ifdef __OPTIMIZE_SIZE__
    sum = -sum;
#endif
    printf("%ld\n", sum);
    return 0;
}
