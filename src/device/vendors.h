/* OpenCL's vendors, for a process whose loader shows only hetmap's own platform. */
#pragma once
#include "device/device.h"

/* The name of an extension function that only that platform has. */
#define OWN_PLATFORM_SIGN "clHetmapPlatform"

/* Makes the programs that this process starts see that platform in place of the vendors', which it
 * lists for them in a variable. */
void vendors_hide(struct arena *arena, const char *platform_library);
/* If they are hidden, loads them, and returns how many platforms they have; else -1. */
int vendors_load(void **platforms, int most);

/* The driver's own objects for a device of the OpenCL back end. It has the last two once it is
 * open.
 */
struct opencl_handles {
    void *device, *context, *queue;
};
struct opencl_handles opencl_handles(const struct device *device);
