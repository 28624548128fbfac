/* An outside load: it keeps every core, or the device that it is forced onto, busy until it is
 * killed. It prints a line once it has begun. */
#include <stdio.h>

int main(void)
{
    enum { WIDTH = 1 << 20, ROUNDS = 20000 }; /* some milliseconds on a GPU */
    for (long launch = 0;; launch++) {
        int width = launch ? WIDTH : 1;
        double sum = 0;
#pragma omp parallel for reduction(+ : sum)
        for (int i = 0; i < width; i++) {
            double x = i;
            for (int round = 0; round < ROUNDS; round++)
                x = x * 0.999 + 1;
            sum += x;
        }
        if (launch == 0 || sum < 0) {
            puts("begun");
            fflush(stdout);
        }
    }
}
