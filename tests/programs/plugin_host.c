/* Loads a library, calls the named function and unloads it, several times over. */
#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 100003 };

int main(int count, char **words)
{
    unsigned *v = calloc(N, sizeof *v);
    omp_set_dynamic(0); /* keeps libgomp loaded, whose threads outlive the library */
    for (int turn = 0; count == 3 && turn < 3; turn++) {
        void *library = dlopen(words[1], RTLD_NOW);
        if (!library)
            return puts(dlerror());
        ((void (*)(unsigned *, long))dlsym(library, words[2]))(v, N);
        dlclose(library);
        printf("%u %u\n", v[turn], v[N - 1]);
    }
    return 0;
}
