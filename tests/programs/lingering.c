/* Runs a loop, says so, and waits for a line of input before it looks at the results. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(void)
{
    enum { N = 1 << 18 };
    int *values = malloc(N * sizeof *values);
#pragma omp parallel for
    for (int i = 0; i < N; i++)
        values[i] = i;
    time(NULL); /* which waits for the loop */
    puts("launched");
    fflush(stdout);
    getchar();
    printf("%d\n", values[N - 1]);
    free(values);
}
