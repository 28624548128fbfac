// A raw string keeps lines that look like directives.
// offload: 0
#include <stdio.h>

int main(void)
{
    long sum = 0;
    #pragma omp parallel for reduction(+ : sum) /* stays: raw string */
    for (int i = 0; i < 1000; i++)
        sum += i;
    printf("%ld%s", sum, R"x(
#define LIMIT 1
)x");
    return 0;
}
