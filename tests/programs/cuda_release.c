/* Gives the stand-in for CUDA or NVRTC a version, MAJOR.MINOR. Each compilation adds that to the
 * file "compilers". */
#include <stdio.h>

#ifndef MAJOR
#define MAJOR 13
#define MINOR 0
#endif

int cuDriverGetVersion(int *version)
{
    *version = 1000 * MAJOR + 10 * MINOR;
    return 0;
}

int nvrtcVersion(int *major, int *minor)
{
    *major = MAJOR;
    *minor = MINOR;
    return 0;
}

int nvrtcCompileProgram(void)
{
    FILE *file = fopen("compilers", "a");
    fprintf(file, "%d.%d\n", MAJOR, MINOR);
    return fclose(file);
}
