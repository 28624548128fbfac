/* Runs a loop, says so, and waits for a line of input before it looks at the results. With an
 * argument, it leaves that to a child. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int main(int count, char **words)
{
    (void)words;
    enum { N = 1 << 18 };
    int *values = malloc(N * sizeof *values);
#pragma omp parallel for
    for (int i = 0; i < N; i++)
        values[i] = i;
    time(NULL); /* which waits for the loop */
    puts("launched");
    fflush(stdout);
    if (count > 1 && fork() != 0)
        return 0;
    getchar();
    printf("%d\n", values[N - 1]);
    free(values);
}
