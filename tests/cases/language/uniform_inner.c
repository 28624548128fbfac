// A reduction is right beside inner loops whose counts are alike in every iteration.
// offload: 1
#include <stdio.h>

enum { N = 209, PAST = 64 };
static int data[N + PAST], out[N + PAST];
static unsigned rounds = 2;
static int limit = 5;

int main(void)
{
    for (int i = 0; i < N + PAST; i++)
        data[i] = i * 37 % 101;
    long sum = 0;
    #pragma omp parallel for reduction(+:sum)
    for (int i = 0; i < N; i++) {
        int bits = 255;
        for (int j = 0; j < (int)(rounds % 3); j++) {
            if (bits + data[bits] <= limit)
                continue;
            for (int k = 0; k < j; k++) {
                if (data[i] >= i)
                    break;
                bits &= 187;
            }
        }
        sum += bits + data[i];
        out[i] = bits;
    }
    long written = 0;
    for (int i = 0; i < N + PAST; i++)
        written += out[i] != 0;
    printf("%ld %ld\n", sum, written);
    return 0;
}
