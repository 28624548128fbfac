/* Wrapping a user's `hm_item` in a kernel with the parameters that the runtime passes. */
#include "api/api.h"
#include "base/text.h"

#include <math.h>

const struct reducer reducers[FORM_PLAIN] = {
    [HM_SUM] = { "sum", "0.0", "a + b", HM_RT_SUM, 0 },
    [HM_PRODUCT] = { "product", "1.0", "a * b", HM_RT_PRODUCT, 1 },
    [HM_MIN] = { "min", "HM_INFINITY", "b < a ? b : a", HM_RT_MIN, INFINITY },
    [HM_MAX] = { "max", "-HM_INFINITY", "b > a ? b : a", HM_RT_MAX, -INFINITY },
};

/* HM_ANY makes an address into whichever pointer `hm_item` wants. */
static const char *const preludes[HM_RT_DIALECTS] = {
    [HM_RT_CUDA] =
        "#define HM_DEVICE __device__\n"
        "#define HM_GLOBAL\n"
        "#define HM_ENTRY extern \"C\" __global__ void __launch_bounds__(256)\n"
        "#define HM_ARRAY(name) char *name\n"
        "#define HM_ANY(name, at) hm_any{ name + (at) }\n"
        "#define HM_LOCAL __shared__\n"
        "#define HM_BARRIER __syncthreads()\n"
        "#define HM_MEMBER threadIdx.x\n"
        "#define HM_MEMBERS blockDim.x\n"
        "#define HM_GROUP blockIdx.x\n"
        "#define HM_GROUPS gridDim.x\n"
        "#define HM_INFINITY __longlong_as_double(0x7ffLL << 52)\n"
        "struct hm_any {\n"
        "    char *address;\n"
        "    template <class T> __device__ operator T *() const { return (T *)address; }\n"
        "};\n",
    [HM_RT_OPENCL] = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                     "#define HM_DEVICE\n"
                     "#define HM_GLOBAL __global\n"
                     "#define HM_ENTRY __kernel void\n"
                     "#define HM_ARRAY(name) __global char *name, long name##_offset\n"
                     "#define HM_ANY(name, at) ((__global void *)(name + name##_offset + (at)))\n"
                     "#define HM_LOCAL __local\n"
                     "#define HM_BARRIER barrier(CLK_LOCAL_MEM_FENCE)\n"
                     "#define HM_MEMBER get_local_id(0)\n"
                     "#define HM_MEMBERS get_local_size(0)\n"
                     "#define HM_GROUP get_group_id(0)\n"
                     "#define HM_GROUPS get_num_groups(0)\n"
                     "#define HM_INFINITY as_double(0x7ffL << 52)\n",
};

static void add_call(struct text *out, const struct hm_kernel *kernel, int form)
{
    text_format(out, "        hm_item(%s", kernel->map ? "" : "i, ");
    for (int i = 0; i < form_arrays(kernel, form); i++)
        text_format(out, "HM_ANY(hm_array%d, i * %zuL), ", i,
                    kernel->map ? kernel->uses[i].item_bytes : 0);
    text_format(out, "%sHM_ANY(hm_constants, 0));\n", form == FORM_PLAIN ? "" : "hm_value, ");
}

/* A value passes through memory, as OpenCL 1.2 gives each pointer one address space. */
static void add_reduction(struct text *out, const struct hm_kernel *kernel, int form,
                          const char *loop)
{
    const struct reducer *reducer = &reducers[form];
    text_format(out,
                "    HM_LOCAL double hm_totals[%d];\n"
                "    HM_GLOBAL double *hm_value = (HM_GLOBAL double *)hm_scratch + hm_thread;\n"
                "    double a = %s, b;\n%s",
                HM_RT_MAX_GROUP, reducer->identity_text, loop);
    add_call(out, kernel, form);
    text_format(out,
                "        b = *hm_value;\n"
                "        a = %s;\n"
                "    }\n"
                "    for (unsigned hm_half = HM_MEMBERS / 2; hm_half > 0; hm_half /= 2) {\n"
                "        hm_totals[HM_MEMBER] = a;\n"
                "        HM_BARRIER;\n"
                "        b = hm_totals[HM_MEMBER ^ hm_half];\n"
                "        a = %s;\n"
                "        HM_BARRIER;\n"
                "    }\n"
                "    if (HM_MEMBER == 0)\n"
                "        ((HM_GLOBAL double *)hm_results)[HM_GROUP] = a;\n",
                reducer->combination, reducer->combination);
}

const char *entry_source(struct arena *arena, const struct hm_kernel *kernel, int form, int dialect)
{
    static const char loop[] = "    for (long i = hm_first + hm_thread; i < hm_first + hm_count;\n"
                               "         i += (long)HM_GROUPS * HM_MEMBERS) {\n";
    struct text out = { .arena = arena };
    if (!kernel->sources[dialect])
        return NULL;
    text_format(&out,
                "%s#line 1\n%s\n"
                "HM_ENTRY hm_main(long hm_first, long hm_count, long hm_first1, long hm_count1,\n"
                "    long hm_first2, long hm_count2, ",
                preludes[dialect], kernel->sources[dialect]);
    for (int i = 0; i < form_arrays(kernel, form); i++)
        text_format(&out, "HM_ARRAY(hm_array%d), ", i);
    text_format(&out,
                "HM_ARRAY(hm_constants), %sHM_GLOBAL char *hm_results)\n{\n"
                "    long hm_thread = (long)HM_GROUP * HM_MEMBERS + HM_MEMBER;\n",
                form == FORM_PLAIN ? "" : "HM_GLOBAL char *hm_scratch, ");
    if (form == FORM_PLAIN) {
        text_add(&out, loop);
        add_call(&out, kernel, form);
        text_add(&out, "    }\n");
    } else {
        add_reduction(&out, kernel, form, loop);
    }
    text_add(&out, "}\n");
    return out.data;
}
