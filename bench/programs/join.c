/* join: prices batches of orders by looking each one up in a sorted catalogue.
 * Binary searches: chains of dependent, scattered reads in a table that outgrows the caches. */
#include "program.h"

/* Catalogue keys are about SPACING apart, so most orders name no item. */
enum { BATCHES = 6, ITEMS_PER_ORDER = 8, SPACING = 4 };

/* The first position whose key is not below the one wanted. */
static int lower_bound(int count, const uint32_t *keys, uint32_t wanted)
{
    int low = 0, high = count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (keys[middle] < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void bill(int n)
{
    int items = n * ITEMS_PER_ORDER;
    uint32_t *keys = allocate(items, sizeof *keys), *orders = allocate(n, sizeof *orders);
    uint16_t *cents = allocate(items, sizeof *cents);
#pragma omp parallel for
    for (int i = 0; i < items; i++) {
        keys[i] = i * SPACING + hash(i) % SPACING;
        cents[i] = (uint16_t)(hash(i) >> 20);
    }

    long matched = 0, revenue = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        /* Orders arrive on the host. */
        for (int i = 0; i < n; i++)
            orders[i] = hash(items + batch * n + i) % (items * SPACING);

#pragma omp parallel for reduction(+ : matched, revenue)
        for (int i = 0; i < n; i++) {
            int at = lower_bound(items, keys, orders[i]);
            if (at < items && keys[at] == orders[i]) {
                matched++;
                revenue += cents[at];
            }
        }
    }
    printf("%d: matched %ld, revenue %ld\n", n, matched, revenue);
    free(keys);
    free(orders);
    free(cents);
}

int main(int argc, char **argv)
{
    const struct sizes sizes = {
        .meaning = "the number of orders in a batch",
        .least = 1,
        .most = 50000000,
        .defaults = { 900, 4500, 22000, 110000, 550000 },
    };
    return run_sizes(argc, argv, &sizes, bill);
}
