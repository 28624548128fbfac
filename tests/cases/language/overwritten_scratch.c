// A threadprivate array that other code sets is scratch if each iteration overwrites all of it.
// offload: 3
#include <stdio.h>
#include <string.h>

enum { N = 600, SIDE = 8, LONG = 5000 };
static long out[N];
static long whole[LONG], square[SIDE][SIDE], cleared[SIDE];
static long most[SIDE], broken[SIDE], skipped[SIDE], chained[SIDE], looked_at[SIDE];
#pragma omp threadprivate(whole, square, cleared, most, broken, skipped, chained, looked_at)

static void fill_from_one(long *cells, int count, long seed)
{
    for (int j = 1; j <= count; j++) cells[j] = seed * j % 1009;
}

static long sum(const long *cells, int count)
{
    long total = 0;
    for (int j = 0; j < count; j++) total += cells[j] * (j + 1);
    return total;
}

static void overwritten(void)
{
    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < 50; j++)
            if (j * j > i) break;
        fill_from_one(whole - 1, LONG, i);
        out[i] += sum(whole, LONG);
    }
    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < SIDE; j++)
            for (int k = SIDE - 1; k >= 0; k--) square[j][k] = i + j * k;
        out[i] += square[i % SIDE][i / 2 % SIDE];
    }
    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        memset(cleared, 0, sizeof cleared);
        cleared[i % SIDE] += i;
        out[i] += sum(cleared, SIDE);
    }
}

static void not_overwritten(void)
{
    #pragma omp parallel for /* stays: without first overwriting all of it */
    for (int i = 0; i < N; i++) {
        fill_from_one(most - 1, SIDE - 1, i);
        out[i] += sum(most, SIDE);
    }
    #pragma omp parallel for /* stays: without first overwriting all of it */
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < SIDE; j++) {
            broken[j] = i;
            if (j == 4) break;
        }
        out[i] += sum(broken, SIDE);
    }
    #pragma omp parallel for /* stays: without first overwriting all of it */
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < SIDE; j++) {
            if (j == 4) continue;
            skipped[j] = i;
        }
        out[i] += sum(skipped, SIDE);
    }
    #pragma omp parallel for /* stays: without first overwriting all of it */
    for (int i = 0; i < N; i++)
        for (int j = 0; j < SIDE; j++) {
            chained[j] = 1;
            out[i] += chained[SIDE - 1];
        }
    #pragma omp parallel for schedule(static)
    for (int i = 0; i < N; i++) fill_from_one(looked_at - 1, SIDE, i);
    looked_at[0] = 0;
    printf("%ld\n", sum(looked_at, SIDE));
}

static long kept[SIDE], returned[SIDE], begun[SIDE], peeked[SIDE];
#pragma omp threadprivate(kept, returned, begun, peeked)

static void read_between_launches(void)
{
    const long *late = NULL, *early = memset(returned, 1, sizeof returned);
    kept[0] = begun[0] = peeked[0] = 1;
    for (int round = 0; round < 4; round++) {
        int verbose = round % 2;
        printf("%ld %ld\n", late ? late[3] : 0, early[3]);
        #pragma omp parallel for schedule(static)
        for (int i = 0; i < N; i++) fill_from_one(kept - 1, SIDE, i + round);
        #pragma omp parallel for schedule(static)
        for (int i = 0; i < N; i++) fill_from_one(returned - 1, SIDE, i + round);
        #pragma omp parallel for schedule(static)
        for (int i = 0; i < N; i++) {
            begun[0] = round;
            if (verbose && i == 0) printf("%ld\n", begun[3]);
            fill_from_one(begun - 1, SIDE, i + round);
        }
        #pragma omp parallel for schedule(static)
        for (int i = 0; i < N; i++) {
            if (verbose && i == 0) {
                peeked[0] = round;
                printf("%ld\n", peeked[3]);
            }
            fill_from_one(peeked - 1, SIDE, i + round);
        }
        late = kept;
    }
}

int main(void)
{
    #pragma omp parallel
    for (int j = 0; j < SIDE; j++)
        whole[j] = square[j][j] = cleared[j] = most[j] = broken[j] = skipped[j] = chained[j] = 9;
    fill_from_one(whole, 3, 1);
    overwritten();
    not_overwritten();
    read_between_launches();
    printf("%ld\n", sum(out, N));
    return 0;
}
