/* A farm that configures itself: a filter bank beside an FFT, over slices of a signal.
 *
 *     hetmap cc -O2 -fopenmp farm.c -o farm -lm
 *     ./farm                  # the filter bank on cores
 *     ./farm device           # on the GPU
 *     hetmap simulate filter-bank.json --search --cores 48 */
#include "filter_bank.h"

#include <stdio.h>
#include <string.h>

int main(int count, char **words)
{
    enum { SLICES = 128 };
    static struct bank bank;
    bool on_devices = count > 1 && strcmp(words[1], "device") == 0;
    struct hm_farm *farm = bank_open(&bank, SLICES, on_devices ? HM_ON_DEVICES : HM_ON_CORES);
    struct hm_farm_configuration best = { 0 };
    double seconds;
    if (!farm || hm_farm_characterise(farm, "filter-bank.json") ||
        hm_farm_configure(farm, &best, &seconds) || hm_farm_run(farm, &best)) {
        fprintf(stderr, "%s\n", hm_error());
        return EXIT_FAILURE;
    }
    printf("the tone was found in %zu of %d slices\n", bank_score(&bank, SLICES), SLICES);
    printf("%ld general and %ld specialised processors, %ld jobs of %ld parts: %.2f s predicted\n",
           best.gp, best.sp, best.jobs, best.parts, seconds);
    hm_farm_destroy(farm);
    return EXIT_SUCCESS;
}
