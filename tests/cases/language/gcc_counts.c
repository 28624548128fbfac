// gcc counts an OpenMP loop's trips beforehand, in the team and in the counter's type.
// offload: 17
#include <omp.h>
#include <stdio.h>
#include <string.h>

enum { N = 200 };
static int a[N], each = 4;
#pragma omp threadprivate(each)
int minus = -3;
size_t seven = 7, none = 0;

static void show(const char *what)
{
    long sum = 0;
    for (int i = 0; i < N; i++)
        sum += a[i] * (i + 1L);
    printf("%s %ld\n", what, sum);
    memset(a, 0, sizeof a);
}

static int team_size(void) { return omp_get_num_threads(); }
static int half(int n) { return n / 2; }

static void in_the_team(int (*counted)(void))
{
    #pragma omp parallel for num_threads(3) /* stays: header calls omp_get_num_threads() */
    for (int i = 0; i < team_size(); i++) a[i] += 1;
    #pragma omp parallel for num_threads(3) /* stays: header calls omp_get_level() */
    for (int i = 0; i < N; i += 1 + omp_get_level()) a[i] += 2;
    #pragma omp parallel for num_threads(3) /* stays: header calls a function through a pointer */
    for (int i = counted(); i < N; i++) a[i] += 3;
    each = 100;
    #pragma omp parallel for num_threads(3) /* stays: header reads 'each' */
    for (int i = 0; i < each; i++) a[i] += 4;
    #pragma omp parallel for copyin(each)
    for (int i = 0; i < half(each) + (int)strlen("ab"); i++) a[i] += 5;
    show("team");
}

static void on_private_copies(void)
{
    int n = 100;
    #pragma omp parallel for reduction(+ : n) /* stays: header reads 'n' */
    for (int i = 0; i < n; i++) n++;
    #pragma omp parallel
    #pragma omp for reduction(+ : n) /* stays: header reads 'n' */
    for (int i = 0; i < n; i++) n++;
    #pragma omp parallel for firstprivate(n)
    for (int i = 0; i < n; i++) a[i] = n;
    show("copies");
}

static void in_the_counters_type(void)
{
    #pragma omp parallel for collapse(2)
    for (int i = 0; i < 10; i++)
        for (int j = minus; j < seven; j++) a[i * 20 + j + 3] += 1;
    #pragma omp parallel for collapse(2)
    for (int i = 0; i < 10; i++)
        for (int j = 0; none - 1 > j; j++) a[i * 20 + j] += 2;
    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        int sum = 0;
        #pragma omp simd collapse(2) reduction(+ : sum)
        for (int j = minus; j < seven; j++)
            for (int k = minus; k <= seven; k++) sum += j * k;
        a[i] += sum;
    }
    show("types");
}

static void with_a_bound_that_wraps(size_t low, size_t high)
{
    #pragma omp parallel for
    for (size_t u = seven; u >= low; u--) a[u] += 1;
    #pragma omp parallel for collapse(2)
    for (int i = 0; i < 10; i++)
        for (size_t u = seven; u >= low; u--) a[i * 20 + u] += 2;
    #pragma omp parallel for collapse(2)
    for (int i = 0; i < 10; i++)
        for (size_t u = 0; u <= high; u++) a[i * 20 + u] += 3;
    long trips = 0;
    #pragma omp parallel for reduction(+ : trips)
    for (size_t u = 4; u <= high; u += 2) trips++;
    a[0] += trips;
    show("wraps");
}

/* In C these would wrap around, unless the stride leads just to the bound. */
static void with_a_counter_that_wraps(unsigned first, int stride, size_t size)
{
    long trips = 0;
    #pragma omp parallel for reduction(+ : trips) num_threads(2)
    for (unsigned u = first; u > 0; u -= stride) trips++;
    #pragma omp parallel for reduction(+ : trips)
    for (size_t u = 0; u < size - 1; u += 3) trips++;
    #pragma omp parallel for collapse(2) reduction(+ : trips)
    for (int i = 0; i < 10; i++)
        for (unsigned u = first; u > 0; u -= 3) trips++;
    #pragma omp parallel
    #pragma omp for collapse(3) reduction(+ : trips) schedule(dynamic)
    for (int i = 0; i < 10; i++)
        for (size_t u = first; u >= 1; u += -stride)
            for (int j = 0; j < 2; j++) a[i * 20 + u * 2 + j - 2] += 1, trips++;
    #pragma omp parallel for collapse(2) reduction(+ : trips)
    for (int i = 0; i < 10; i++)
        for (size_t u = 0; u < size - 1; u += 2) trips++;
    #pragma omp parallel for collapse(2) reduction(+ : trips)
    for (int i = 0; i < 10; i++)
        for (unsigned char c = 10; c > 0; c -= 3) trips++;
    #pragma omp parallel for collapse(2) reduction(+ : trips)
    for (int i = 0; i < 10; i++)
        for (size_t u = first; u != size - 1; u--) trips++;
    #pragma omp parallel for collapse(2) reduction(+ : trips)
    for (int i = 0; i < 10; i++)
        for (unsigned u = 2; (unsigned)size != u; u++) trips++;
    #pragma omp parallel for collapse(2) reduction(+ : trips)
    for (unsigned i = 0; i < 10; i += 2)
        for (unsigned u = i; u < first; u += 2) trips++;
    #pragma omp parallel for collapse(2) reduction(+ : trips) /* stays: depending on 'i' */
    for (unsigned i = 0; i < 10; i += 2)
        for (unsigned u = i; u > 0; u -= 2) trips++;
    a[0] += trips;
    show("strides");
}

int main(void)
{
    in_the_team(team_size);
    on_private_copies();
    in_the_counters_type();
    with_a_bound_that_wraps(none, none - 1);
    with_a_bound_that_wraps(1, seven);
    with_a_counter_that_wraps(10, 3, none);
    with_a_counter_that_wraps(9, 3, seven);
    return 0;
}
