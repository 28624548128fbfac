/* Prints the microseconds that a launch of an almost empty OpenCL kernel takes, at best: to enqueue
 * it, and until it has run. Compare a plain run with one under `hetmap run`. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <time.h>

enum { LAUNCHES = 500, ROUNDS = 200 };

static double now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e6 * now.tv_sec + 1e-3 * now.tv_nsec;
}

int main(void)
{
    const char *source =
        "kernel void advance(global int *x, global const int *y, int k) { *x = *y + k; }";
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "advance", NULL);
    for (cl_uint i = 0; i < 2; i++) {
        cl_mem buffer = clCreateBuffer(context, 0, 4096, NULL, NULL);
        clSetKernelArg(kernel, i, sizeof buffer, &buffer);
    }
    double enqueued_us = 1e9, ended_us = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        double began_us = now_us();
        for (int k = 0; k < LAUNCHES; k++)
            if (clSetKernelArg(kernel, 2, sizeof k, &k) ||
                clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ 1 }, NULL, 0, NULL, NULL))
                return 1;
        double us = (now_us() - began_us) / LAUNCHES;
        enqueued_us = us < enqueued_us ? us : enqueued_us;
        clFinish(queue);
        us = (now_us() - began_us) / LAUNCHES;
        ended_us = us < ended_us ? us : ended_us;
    }
    printf("%.2f %.2f\n", enqueued_us, ended_us);
    return 0;
}
