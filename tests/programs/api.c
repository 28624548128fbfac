/* Holds hetmap.h's maps and kernels to plain loops, and its refusals to their messages. It is also
 * C++. */
#include <hetmap.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
    ((condition) || (printf("line %d: %s\n", __LINE__, #condition), exit(1), 0))
#define REFUSED(failed, text) CHECK((failed) && strstr(hm_error(), text))

enum { N = 200003, THREADS = 3 };

static double scaled(double x, double factor)
{
    return x * factor;
}

static void scale(const void *in, void *out, size_t count, const void *constants)
{
    for (size_t i = 0; i < count; i++)
        ((double *)out)[i] = scaled(((const double *)in)[i], *(const double *)constants);
}

static const char scale_source[] =
    "HM_DEVICE void hm_item(HM_GLOBAL const double *in, HM_GLOBAL double *out,\n"
    "                       HM_GLOBAL const double *factor) { *out = *in * *factor; }";

static struct hm_kernel *scaler;

static double *numbers(size_t count)
{
    double *all = (double *)calloc(count + 1, sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i] = (double)(i * 7919 % 1001) - 300;
    return all;
}

static void check_map(size_t count, double factor)
{
    double *in = numbers(count), *out = numbers(count + 1), guard = out[count];
    double want[] = { 0, 1, INFINITY, -INFINITY }, got;
    CHECK(hm_map(scaler, in, out, count, &factor) == 0);
    for (size_t i = 0; i < count; i++) {
        CHECK(out[i] == scaled(in[i], factor));
        want[HM_SUM] += out[i];
        want[HM_MIN] = fmin(want[HM_MIN], out[i]);
        want[HM_MAX] = fmax(want[HM_MAX], out[i]);
    }
    CHECK(out[count] == guard);
    const enum hm_reduction reductions[] = { HM_SUM, HM_MIN, HM_MAX };
    for (int i = 0; i < 3; i++) {
        CHECK(hm_map_reduce(scaler, in, count, &factor, reductions[i], &got) == 0);
        CHECK(got == want[reductions[i]]);
    }
    CHECK(hm_map(scaler, in, in, count, &factor) == 0 && !memcmp(in, out, count * sizeof *in));
    for (size_t i = 0; i < count; i++)
        want[HM_PRODUCT] *= factor * (in[i] = (i % 9001 ? 1 : -2) / factor);
    CHECK(hm_map_reduce(scaler, in, count, &factor, HM_PRODUCT, &got) == 0);
    CHECK(got == want[HM_PRODUCT]);
    for (size_t i = 0; i < count; i++)
        in[i] = i % 2 ? 1 / factor : NAN;
    CHECK(hm_map_reduce(scaler, in, count, &factor, HM_MAX, &got) == 0);
    CHECK(got == (count > 1 ? scaled(in[1], factor) : -INFINITY));
    free(in), free(out);
}

static void *check_in_thread(void *factor)
{
    for (int round = 0; round < 3; round++)
        check_map(N, *(double *)factor);
    return NULL;
}

static void gather(size_t from, size_t to, void *const *arrays, const void *constants)
{
    (void)constants;
    for (size_t i = from; i < to; i++)
        ((double *)arrays[2])[i] += ((double *)arrays[0])[((int *)arrays[1])[i]];
}

static void check_kernel(void)
{
    static const char source[] =
        "HM_DEVICE void hm_item(long i, HM_GLOBAL const double *table, HM_GLOBAL const int "
        "*index,\n"
        "    HM_GLOBAL double *sums, HM_GLOBAL void *none) { sums[i] += table[index[i]]; }";
    const struct hm_use uses[] = { { HM_READS, 0 },
                                   { HM_READS, sizeof(int) },
                                   { HM_READS_AND_WRITES, sizeof(double) } };
    struct hm_kernel *kernel = hm_kernel_create("gather", gather, source, source, uses, 3, 0);
    double table[] = { 1, 20, 300 }, *sums = (double *)calloc(N + 1, sizeof *sums);
    int *index = (int *)malloc(N * sizeof *index);
    void *arrays[] = { table, index, sums + 1 };
    size_t bytes[] = { sizeof table, N * sizeof *index, N * sizeof *sums };
    for (int step = 0; step < 2; step++) {
        for (int i = 0; i < N; i++)
            index[i] = (i + step) % 3;
        CHECK(hm_kernel_run(kernel, N, arrays, bytes, NULL) == 0);
    }
    for (int i = 0; i < N; i++)
        CHECK(sums[i + 1] == table[i % 3] + table[(i + 1) % 3]);
    CHECK(sums[0] == 0 && !hm_kernel_hindrance(kernel));
    REFUSED(hm_kernel_run(kernel, N + 1, arrays, bytes, NULL), "too short");
    arrays[1] = sums;
    REFUSED(hm_kernel_run(kernel, N, arrays, bytes, NULL), "overlaps");
    REFUSED(hm_map(kernel, index, sums, 1, NULL), "hm_map_create");
    REFUSED(hm_kernel_run(scaler, 1, arrays, bytes, table), "hm_kernel_create");
    REFUSED(!hm_kernel_create("wide", gather, NULL, NULL, uses, 33, 0), "1 to 32");
    hm_kernel_destroy(kernel);
    free(sums), free(index);
}

static void check_without(const char *source, const char *hindrance)
{
    struct hm_kernel *map = hm_map_create(hindrance, scale, source, source, 8, 8, 8);
    double *x = numbers(N), factor = 2, last = x[N - 1];
    CHECK(hm_map(map, x, x, N, &factor) == 0 && x[N - 1] == 2 * last);
    if (getenv("HETMAP_DEVICE"))
        CHECK(hm_kernel_hindrance(map) && strstr(hm_kernel_hindrance(map), hindrance));
    hm_kernel_destroy(map);
    free(x);
}

int main(void)
{
    double factors[THREADS] = { 2, -4, 0.5 }, two[2] = { 0 };
    const size_t counts[] = { 0, 1, 31, 4097, N };
    pthread_t threads[THREADS];
    scaler = hm_map_create("scale", scale, scale_source, scale_source, 8, 8, 8);
    for (int i = 0; i < 5; i++)
        check_map(counts[i], factors[i % THREADS]);
    CHECK(hm_kernel_set_objective(scaler, HM_EDP) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, check_in_thread, &factors[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    CHECK(!hm_kernel_hindrance(scaler));
    check_kernel();
    check_kernel();
    int status;
    if (fork() == 0) {
        check_map(N, 2);
        _exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
    check_without(NULL, "no source");
    check_without("void hm_item(misspelt x) {}", "misspelt");

    REFUSED(!hm_map_create("empty", scale, NULL, NULL, 0, 8, 0), "0 bytes");
    REFUSED(hm_map(scaler, two, two + 1, 2, factors), "overlap");
    REFUSED(hm_map(scaler, two, two, 1, NULL), "NULL");
    REFUSED(hm_map(scaler, two, two, SIZE_MAX / 4, factors), "that many");
    REFUSED(hm_region_end(NULL, NULL), "NULL");
    hm_kernel_destroy(scaler);
    puts("the API is right");
    return 0;
}
