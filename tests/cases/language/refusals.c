// Each construct that devices cannot follow keeps its loop on the host, with a reason that names it.
// offload: 0
#include <complex.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 100, DEPTH = 2 };
static int a[N], b[N], grid[N][N];
static __thread int own;
static int each;
#pragma omp threadprivate(each)
#pragma omp declare reduction(merge : int : omp_out += omp_in)

struct node { int *items; unsigned bit : 1; };
struct __attribute__((packed)) tight { char c; int i; };
union either { int i; float f; };
typedef int four __attribute__((vector_size(16)));

int elsewhere(int);
static int factorial(int n) { return n ? n * factorial(n - 1) : 1; }
static int first_of(int n, ...) { return n; }
__attribute__((weak)) int replaceable(int n) { return n; }
static int ticket(void) { static int next; return next++; }
static int bump(int *p) { return ++*p; }
static void release(int *p) { *p = 0; }
static const int *table(void) { static const int t[] = { 1, 2 }; return t; }
static int hidden_extern(void) { extern int far_away; return far_away; }
static int no_value(int n) { if (n) return; return 1; }
static int loose();

static void directives(int n)
{
    #pragma omp parallel
    {
        #pragma omp single
        #pragma omp parallel for /* stays: is nested in the 'omp single' */
        for (int i = 0; i < n; i++) b[i] = 2 * i;
    }
    #pragma omp parallel loop /* stays: 'omp parallel loop' is not translated */
    for (int i = 0; i < n; i++) a[i]++;
    #pragma omp parallel for /* stays: has an atomic read */
    for (int i = 0; i < n; i++) {
        #pragma omp atomic read
        b[i] = a[0];
    }
    #pragma omp parallel for /* stays: does more than keep sums and extremes */
    for (int i = 0; i < n; i++) {
        #pragma omp critical
        if (i > a[1]) a[1] = b[1] = i;
    }
    #pragma omp parallel for /* stays: which a critical section changes */
    for (int i = 0; i < n; i++) {
        #pragma omp critical
        a[2] += a[3];
    }
    #pragma omp parallel for /* stays: may be waiting for another thread */
    for (int i = 0; i < n; i++)
        for (int held = 1; held;) {
            #pragma omp atomic capture
            held = b[0] &= 0;
        }
    #pragma omp parallel for ordered /* stays: has the clause 'ordered' */
    for (int i = 0; i < n; i++) a[i]++;
    #pragma omp parallel for reduction(+ : b[0:4]) /* stays: other than by its operator */
    for (int i = 0; i < n; i++) b[i % 4] *= 2;
    #pragma omp parallel
    {
        int own_sum = 0;
        #pragma omp for schedule(static, 2) /* stays: threads get several runs of iterations */
        for (int i = 0; i < n; i++) own_sum += i;
        #pragma omp atomic
        a[4] += own_sum;
    }
    int x = 0;
    #pragma omp parallel for reduction(merge : x) /* stays: not built into OpenMP */
    for (int i = 0; i < n; i++) x += i;
    #pragma omp parallel for reduction(|| : x) /* stays: never uses its reduction variable 'x' */
    for (int i = 0; i < n; i++) a[i]++;
    #pragma omp parallel for collapse(DEPTH) /* stays: collapse count is not a plain number */
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) grid[i][j] = x;
}

/* The rest are never called, and may be racy. */
static inline void clauses(int n, int *p)
{
    int x = 0, pair[2] = { 0 };
    #pragma omp parallel for /* stays: steps away from its bound */
    for (int i = 0; i < n; i--) a[i] = 0;
    #pragma omp parallel for /* stays: changes its own counter 'i' */
    for (int i = 0; i < n; i++) a[i++] = 0;
    #pragma omp parallel for linear(x : n) /* stays: linear step of 'x' is not a plain number */
    for (int i = 0; i < n; i++) a[i] = x;
    #pragma omp parallel for linear(p) /* stays: 'p' is not an integer */
    for (int i = 0; i < n; i++) *p++ = 0;
    #pragma omp parallel for linear(x) /* stays: never uses its linear variable 'x' */
    for (int i = 0; i < n; i++) a[i] = 0;
    #pragma omp parallel for collapse(2) linear(x) /* stays: linear variable in collapsed loops */
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) grid[i][j] = x;
    #pragma omp parallel for collapse(2) lastprivate(x) /* stays: collapsed loop that may be empty */
    for (int i = 0; i < n; i++)
        for (int j = 0; j < *p; j++) x = j;
    #pragma omp parallel for lastprivate(x) /* stays: not wholly set by every iteration */
    for (int i = 0; i < n; i++) if (a[i]) x = i;
    #pragma omp parallel for lastprivate(p) /* stays: the lastprivate 'p' is a pointer */
    for (int i = 0; i < n; i++) p = a + i;
    #pragma omp parallel for firstprivate(pair) lastprivate(pair) /* stays: both firstprivate and lastprivate */
    for (int i = 0; i < n; i++) pair[0] = i;
    #pragma omp parallel for firstprivate(pair) /* stays: changes the firstprivate 'pair' */
    for (int i = 0; i < n; i++) a[i] = pair[0]++;
    #pragma omp parallel for firstprivate(x) /* stays: may keep its value from an earlier iteration */
    for (int i = 0; i < n; i++) a[i] = x++;
    #pragma omp parallel for firstprivate(x) /* stays: it may not be the last */
    for (int i = 0; i < n; i++) {
        if (i == (n | 1)) x = 1;
        a[i] = x;
    }
    #pragma omp parallel for reduction(+ : x) /* stays: other than by its operator */
    for (int i = 0; i < n; i++) a[i] = x += i;
    #pragma omp parallel for reduction(+ : x) /* stays: other than by its operator */
    for (int i = 0; i < n; i++) x += 0.5 * a[i];
    #pragma omp parallel for reduction(max : x) /* stays: other than by its operator */
    for (int i = 0; i < n; i++) if (a[i] < x) x = a[i];
}

static inline void races(int n, int *p)
{
    int j, x = 0;
    register int flag = 0;
    #pragma omp parallel for /* stays: race to write the shared variable 'j' */
    for (int i = 0; i < n; i++)
        for (j = 0; j < n; j++) grid[i][j] = 0;
    #pragma omp parallel for /* stays: race to read and write the shared variable 'x' */
    for (int i = 0; i < n; i++) if (!x) x = 1;
    #pragma omp parallel for /* stays: share the register variable 'flag' */
    for (int i = 0; i < n; i++) if (a[i]) flag = 1;
    #pragma omp parallel for /* stays: share the pointer 'p' */
    for (int i = 0; i < n; i++) *p++ = 0;
    #pragma omp parallel for /* stays: each writes a part of 'a' that another uses */
    for (int i = 1; i < n; i++) a[i] += a[i - 1];
    #pragma omp parallel for /* stays: in an order that C leaves open */
    for (int i = 0; i < n; i++) b[i] = bump(a + i) - bump(a + i);
    #pragma omp parallel for /* stays: uses 'own', of which each host thread has its own */
    for (int i = 0; i < n; i++) a[i] = own;
    #pragma omp parallel for /* stays: uses 'each', of which each host thread has its own */
    for (int i = 0; i < n; i++) a[i] = each;
}

static inline void calls(int n, int (*f)(int))
{
    #pragma omp parallel for /* stays: is defined in another file */
    for (int i = 0; i < n; i++) a[i] = elsewhere(i);
    #pragma omp parallel for /* stays: calls rand(), which devices lack */
    for (int i = 0; i < n; i++) a[i] = rand();
    #pragma omp parallel for /* stays: is about host threads */
    for (int i = 0; i < n; i++) a[i] = omp_get_thread_num();
    #pragma omp parallel for /* stays: is recursive */
    for (int i = 0; i < n; i++) a[i] = factorial(i);
    #pragma omp parallel for /* stays: a variable number of arguments */
    for (int i = 0; i < n; i++) a[i] = first_of(i, 1);
    #pragma omp parallel for /* stays: is weak */
    for (int i = 0; i < n; i++) a[i] = replaceable(i);
    #pragma omp parallel for /* stays: through a pointer */
    for (int i = 0; i < n; i++) a[i] = f(i);
    #pragma omp parallel for /* stays: takes the address of the function 'factorial' */
    for (int i = 0; i < n; i++) a[i] = f == factorial;
    #pragma omp parallel for /* stays: has the static variable 'next' */
    for (int i = 0; i < n; i++) a[i] = ticket();
    #pragma omp parallel for /* stays: returns a pointer to its own 't' */
    for (int i = 0; i < n; i++) a[i] = table()[1];
    #pragma omp parallel for /* stays: declared extern inside a function */
    for (int i = 0; i < n; i++) a[i] = hidden_extern();
    #pragma omp parallel for /* stays: declared extern inside a function */
    for (int i = 0; i < n; i++) { extern int unseen; a[i] = unseen; }
    #pragma omp parallel for /* stays: returns without a value */
    for (int i = 0; i < n; i++) no_value(i);
    #pragma omp parallel for /* stays: with the wrong number of arguments */
    for (int i = 0; i < n; i++) a[i] = loose(i, i);
    #pragma omp parallel for /* stays: without its prototype */
    for (int i = 0; i < n; i++) a[i] = loose(a);
}

static int loose(n) int n; { return n; }

static inline void memory(int n, int **rows, struct node *nodes, struct tight *t, void *raw, volatile int *port)
{
    #pragma omp parallel for /* stays: stores a pointer to the private 'spare' */
    for (int i = 0; i < n; i++) { int spare; rows[i] = &spare; }
    #pragma omp parallel for /* stays: which it also writes as bytes */
    for (int i = 0; i < n; i++) ((char *)rows)[i] = *rows[0];
    #pragma omp parallel for /* stays: a bit-field */
    for (int i = 0; i < n; i++) nodes[i].bit = 0;
    #pragma omp parallel for /* stays: a member of a packed structure */
    for (int i = 0; i < n; i++) t[i].i = 0;
    #pragma omp parallel for /* stays: volatile int */
    for (int i = 0; i < n; i++) port[i] = 0;
    #pragma omp parallel for /* stays: arithmetic on a void pointer */
    for (int i = 0; i < n; i++) *(char *)(raw + i) = 0;
    #pragma omp parallel for /* stays: reinterprets memory */
    for (int i = 0; i < n; i++) ((float *)a)[i] = 0;
    #pragma omp parallel for /* stays: between a pointer and a number */
    for (int i = 0; i < n; i++) a[i] = (long)raw;
    #pragma omp parallel for /* stays: takes the address of the pointer 'p' */
    for (int i = 0; i < n; i++) { int *p = a; (void)&p; }
    #pragma omp parallel for /* stays: may point to 'a' or to a private variable */
    for (int i = 0; i < n; i++) { int spare, *p = i ? a + i : &spare; *p = 0; }
    #pragma omp parallel for /* stays: compares a pointer to shared memory with one to a private */
    for (int i = 0; i < n; i++) { int spare; a[i] = &spare == b; }
    #pragma omp parallel for /* stays: MiB of private arrays */
    for (int i = 0; i < n; i++) { int large[9 << 20]; large[i] = i; a[i] = large[i]; }
    #pragma omp parallel for /* stays: a private array of variable length */
    for (int i = 0; i < n; i++) { int scratch[n]; a[i] = scratch[i] = i; }
    #pragma omp parallel for /* stays: subscripts a cast to a variable-length array */
    for (int i = 0; i < n; i++) ((int (*)[n])a)[i][0] = 0;
    typedef int row[n];
    #pragma omp parallel for /* stays: hidden in a typedef */
    for (int i = 0; i < n; i++) { row *r = raw; r[i][0] = 0; }
    #pragma omp parallel for /* stays: takes the size of a variable-length array */
    for (int i = 0; i < n; i++) a[i] = sizeof(row);
    row *r = raw;
    #pragma omp parallel for /* stays: neither an integer nor a plain pointer */
    for (row *p = r; p < r + n; p++) (*p)[0] = 0;
    register struct { int k; } held = { n };
    #pragma omp parallel for /* stays: a register aggregate */
    for (int i = 0; i < n; i++) a[i] = held.k;
}

static inline void constructs(int n, double complex *z, long double *wide, four *vectors, _Bool *flags)
{
    #pragma omp parallel for /* stays: increments a complex number */
    for (int i = 0; i < n; i++) z[i]++;
    #pragma omp parallel for /* stays: long double */
    for (int i = 0; i < n; i++) wide[i] = i;
    #pragma omp parallel for /* stays: which devices lack */
    for (int i = 0; i < n; i++) vectors[i] += 1;
    #pragma omp parallel for /* stays: a string literal */
    for (int i = 0; i < n; i++) a[i] = "abc"[i % 3];
    #pragma omp parallel for /* stays: other than numbers and literal strings before exiting */
    for (int i = 0; i < n; i++) if (a[i]) { printf("%p", z); abort(); }
    #pragma omp parallel for /* stays: in braces within a statement expression */
    for (int i = 0; i < n; i++) a[i] = ({ int t[2] = { i }; t[0]; });
    #pragma omp parallel for /* stays: uses goto */
    for (int i = 0; i < n; i++) { if (a[i]) goto next; b[i] = 0; next:; }
    #pragma omp parallel for /* stays: inline assembly */
    for (int i = 0; i < n; i++) __asm__("");
    #pragma omp parallel for /* stays: a range of cases */
    for (int i = 0; i < n; i++) switch (i) { case 1 ... 5: a[i] = 0; }
    #pragma omp parallel for /* stays: a case label inside a nested statement */
    for (int i = 0; i < n; i++) switch (i) { case 0: if (n) { case 1: a[i] = 0; } }
    #pragma omp parallel for /* stays: a switch without braces */
    for (int i = 0; i < n; i++) switch (i) case 0: a[i] = 0;
    #pragma omp parallel for /* stays: a cleanup function */
    for (int i = 0; i < n; i++) { int t __attribute__((cleanup(release))) = i; a[i] = t; }
    #pragma omp parallel for /* stays: casts to a union */
    for (int i = 0; i < n; i++) a[i] = ((union either)1.0f).i;
    #pragma omp parallel for /* stays: a range or a nested designator */
    for (int i = 0; i < n; i++) { int t[4] = { [0 ... 3] = 1 }; a[i] = t[i % 4]; }
    #pragma omp parallel for /* stays: leaves out the braces after a designator */
    for (int i = 0; i < n; i++) { int t[2][2] = { [1] = 1, 2 }; a[i] = t[1][1]; }
    #pragma omp parallel for /* stays: more initialisers than members */
    for (int i = 0; i < n; i++) { int t[1] = { 1, 2 }; a[i] = t[0]; }
    #pragma omp parallel for /* stays: initialises the member 'bit' */
    for (int i = 0; i < n; i++) { struct node t = { .items = 0, 1 }; }
    #pragma omp parallel for /* stays: a compound literal or constant of more than */
    for (int i = 0; i < n; i++) a[i] = (int[300]){ i }[i];
    #pragma omp parallel for /* stays: increments a _Bool */
    for (int i = 0; i < n; i++) flags[i]++;
    #pragma omp parallel for /* stays: through a subscript with side effects */
    for (int i = 0; i < n; i++) { int k = i; a[k++] *= 0.5; }
    #pragma omp parallel for /* stays: a hint an argument with side effects */
    for (int i = 0; i < n; i++) { int k = 0, *p = __builtin_assume_aligned(a, 4, k++); }
    #pragma omp parallel for /* stays: a kind of expression that hetmap does not translate */
    for (int i = 0; i < n; i++) a[i] = b[i] ?: 1;
}

static inline void unreadable(int n)
{
    int nested(int i) { return i + n; }
    #pragma omp parallel for /* stays: libclang cannot read */
    for (int i = 0; i < n; i++) a[i] = nested(i);
}

int main(void)
{
    directives(N);
    printf("%d %d %d %d %d\n", a[0], a[1], a[N - 1], b[2], grid[5][6]);
    return 0;
}
