// Loops whose parts share pages. A node can take a part if the bytes that they write lie apart.
// offload: 5
#include <stdio.h>
#include <stdlib.h>

enum { N = 3000, STEPS = 4, FEW = 100 };
struct body {
    unsigned place, speed;
    char side, spare[3];
};

int main(void)
{
    struct body *bodies = calloc(N, sizeof *bodies);
    unsigned few[FEW], marks[2 * N] = { 0 }, hash = 0;
    #pragma omp parallel for /* shared */
    for (int i = 0; i < N; i++)
        bodies[i].place = i * 2654435761u;
    for (int step = 0; step < STEPS; step++) {
        #pragma omp parallel for /* shared */
        for (int i = 0; i < N; i++) {
            unsigned pull = step;
            for (int j = 0; j < N; j++)
                pull = pull * 3 + (bodies[j].place ^ bodies[i].place);
            bodies[i].speed += pull;
            bodies[i].side = pull >> 31;
        }
        #pragma omp parallel for /* shared */
        for (int i = 0; i < N; i++)
            bodies[i].place += bodies[i].speed + bodies[i].side;
    }
    #pragma omp parallel for /* shared */
    for (int i = 0; i < FEW; i++)
        few[FEW - 1 - i] = bodies[7 * i].place;
    #pragma omp parallel for
    for (int i = 0; i < N; i++)
        marks[2 * i + bodies[i].side] = bodies[i].speed;
    for (int i = 0; i < N; i++)
        hash = hash * 31 + bodies[i].place + few[i % FEW] + marks[2 * i];
    printf("%u\n", hash);
    free(bodies);
    return 0;
}
