/* An ordinary OpenCL program, which checks its own results.
 *
 *     opencl SCENARIO...
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
    ((condition) || (printf("line %d: %s\n", __LINE__, #condition), exit(1), 0))
#define OK(call) CHECK((call) == CL_SUCCESS)

enum { N = 1 << 16, BYTES = N * sizeof(int), STEPS = 6, THREADS = 3 };

static const char *source =
    "kernel void add(global int *x, global const int *y, int k)\n"
    "{ size_t i = get_global_id(0); x[i] += k * y[i]; }\n"
    "kernel void twice(global int *const x, global int *unmarked) { x[get_global_id(0)] *= 2; }\n"
    "kernel void linger(global uint *x)\n"
    "{ for (int i = 0; i < 20000000; i++) x[0] = x[0] * x[0] + 12345; }\n"
    "kernel void mirror(global int *x, local int *tile)\n"
    "{\n"
    "    size_t i = get_local_id(0);\n"
    "    tile[i] = x[get_global_id(0)];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    x[get_global_id(0)] = tile[get_local_size(0) - 1 - i];\n"
    "}\n";

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static int ramp[N];

static cl_mem buffer_of(cl_mem_flags flags, void *data)
{
    cl_mem buffer = clCreateBuffer(context, flags, BYTES, data, NULL);
    CHECK(buffer);
    return buffer;
}

static cl_mem ramp_buffer(void)
{
    return buffer_of(CL_MEM_COPY_HOST_PTR, ramp);
}

/* x += k * y, over `count` numbers. */
static void add(cl_command_queue on, cl_mem x, cl_mem y, int k, size_t count, cl_event after,
                cl_event *event)
{
    cl_kernel kernel = clCreateKernel(program, "add", NULL);
    OK(clSetKernelArg(kernel, 0, sizeof x, &x) | clSetKernelArg(kernel, 1, sizeof y, &y) |
       clSetKernelArg(kernel, 2, sizeof k, &k));
    OK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &count, NULL, !!after, after ? &after : NULL,
                              event));
    k = 0; /* the launch keeps the value that it was given */
    OK(clSetKernelArg(kernel, 2, sizeof k, &k) | clReleaseKernel(kernel));
}

static void expect_multiples(cl_command_queue on, cl_mem buffer, int factor)
{
    int *got = malloc(BYTES);
    OK(clEnqueueReadBuffer(on, buffer, CL_TRUE, 0, BYTES, got, 0, NULL, NULL));
    for (int i = 0; i < N; i++)
        CHECK(got[i] == factor * i);
    free(got);
}

/* One buffer is written, and two are only read: by a qualifier, and by a flag. */
static void chain(void)
{
    cl_mem x = ramp_buffer(), y = ramp_buffer();
    cl_mem flagged = buffer_of(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, ramp);
    cl_kernel twice = clCreateKernel(program, "twice", NULL);
    OK(clSetKernelArg(twice, 0, sizeof x, &x) | clSetKernelArg(twice, 1, sizeof x, &flagged));
    int factor = 1;
    for (int step = 0; step < STEPS; step++) {
        add(queue, x, y, step, N, NULL, NULL);
        OK(clEnqueueNDRangeKernel(queue, twice, 1, NULL, &(size_t){ N }, NULL, 0, NULL, NULL));
        factor = 2 * (factor + step);
    }
    expect_multiples(queue, x, factor);
    OK(clReleaseMemObject(x) | clReleaseMemObject(y) | clReleaseMemObject(flagged));
    OK(clReleaseKernel(twice));
}

static unsigned random_below(unsigned limit)
{
    static unsigned long state = 7;
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    return (unsigned)(state >> 33) % limit;
}

struct pair {
    cl_mem buffer;
    int *model;
};

/* 5 rows of 7 numbers, in rows of 100. */
static void copy_box(struct pair to, struct pair from, size_t to_row, size_t from_row,
                     int rect_write)
{
    const size_t region[3] = { 7 * sizeof(int), 5, 1 }, row = 100 * sizeof(int);
    const size_t source_origin[3] = { 12, from_row, 0 }, target_origin[3] = { 40, to_row, 0 };
    if (rect_write)
        OK(clEnqueueWriteBufferRect(queue, to.buffer, CL_TRUE, target_origin, source_origin, region,
                                    row, 0, row, 0, from.model, 0, NULL, NULL));
    else
        OK(clEnqueueCopyBufferRect(queue, from.buffer, to.buffer, source_origin, target_origin,
                                   region, row, 0, row, 0, 0, NULL, NULL));
    for (size_t r = 0; r < 5; r++)
        memcpy(to.model + (to_row + r) * 100 + 10, from.model + (from_row + r) * 100 + 3,
               region[0]);
}

static cl_mem part_of(cl_mem whole, size_t at, size_t count)
{
    cl_buffer_region region = { at * sizeof(int), count * sizeof(int) };
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
    CHECK(part);
    return part;
}

static void act(struct pair a, struct pair b, unsigned action, int value)
{
    size_t count = 1 + random_below(N / 4), at = random_below(N / 2), other = random_below(N / 2);
    size_t bytes = count * sizeof(int), offset = at * sizeof(int);
    if (action == 0) {
        OK(clEnqueueWriteBuffer(queue, a.buffer, CL_TRUE, offset, bytes, ramp, 0, NULL, NULL));
        memcpy(a.model + at, ramp, bytes);
    } else if (action == 1) {
        OK(clEnqueueCopyBuffer(queue, b.buffer, a.buffer, other * sizeof(int), offset, bytes, 0,
                               NULL, NULL));
        memcpy(a.model + at, b.model + other, bytes);
    } else if (action == 2) {
        OK(clEnqueueFillBuffer(queue, a.buffer, &value, sizeof value, offset, bytes, 0, NULL,
                               NULL));
        for (size_t i = 0; i < count; i++)
            a.model[at + i] = value;
    } else if (action <= 4) {
        cl_map_flags flags =
            action == 3 ? CL_MAP_READ | CL_MAP_WRITE : CL_MAP_WRITE_INVALIDATE_REGION;
        int *mapped =
            clEnqueueMapBuffer(queue, a.buffer, CL_TRUE, flags, offset, bytes, 0, NULL, NULL, NULL);
        CHECK(mapped && (action == 4 || !memcmp(mapped, a.model + at, bytes)));
        for (size_t i = 0; i < count; i += action == 3 ? 3 : 1)
            mapped[i] = a.model[at + i] = value + (int)i;
        OK(clEnqueueUnmapMemObject(queue, a.buffer, mapped, 0, NULL, NULL));
    } else if (action <= 6) {
        copy_box(a, b, at / 100, other / 100, action == 5);
    } else {
        at &= ~(size_t)255, other &= ~(size_t)255;
        cl_mem x = part_of(a.buffer, at, count), y = part_of(b.buffer, other, count);
        add(queue, x, y, 1, count, NULL, NULL);
        OK(clReleaseMemObject(x) | clReleaseMemObject(y));
        for (size_t i = 0; i < count; i++)
            a.model[at + i] = (int)((unsigned)a.model[at + i] + (unsigned)b.model[other + i]);
    }
}

/* Seeded commands on buffers of each kind, beside arrays that do the same. */
static void shuffle(void)
{
    enum { BUFFERS = 3, COMMANDS = 400 };
    static int models[BUFFERS][N], own[N + 1], got[N];
    memcpy(own + 1, ramp, BYTES);
    const cl_mem buffers[BUFFERS] = { ramp_buffer(), buffer_of(CL_MEM_USE_HOST_PTR, own + 1),
                                      buffer_of(CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR,
                                                ramp) };
    for (int i = 0; i < BUFFERS; i++)
        memcpy(models[i], ramp, BYTES);
    for (int command = 1; command <= COMMANDS; command++) {
        unsigned a = random_below(BUFFERS), b = (a + 1 + random_below(BUFFERS - 1)) % BUFFERS;
        /* The first commands come before there are sub-buffers, which change how maps work. */
        if (command < 60 && command % 2) {
            add(queue, buffers[a], buffers[b], -1, N, NULL, NULL);
            for (int i = 0; i < N; i++)
                models[a][i] = (int)((unsigned)models[a][i] - (unsigned)models[b][i]);
        }
        act((struct pair){ buffers[a], models[a] }, (struct pair){ buffers[b], models[b] },
            random_below(command < 60 ? 7 : 11), command);
        for (int i = 0; command % 40 == 0 && i < BUFFERS; i++) {
            OK(clEnqueueReadBuffer(queue, buffers[i], CL_TRUE, 0, BYTES, got, 0, NULL, NULL));
            CHECK(!memcmp(got, models[i], BYTES));
        }
    }
    for (int i = 0; i < BUFFERS; i++)
        OK(clReleaseMemObject(buffers[i]));
}

/* On a cpu, programs use their own memory, and buffers that they keep mapped, without asking. */
static void unmapped(void)
{
    static int own[N + 2] = { [N + 1] = -1 };
    cl_mem x = buffer_of(CL_MEM_USE_HOST_PTR, own + 1), y = ramp_buffer();
    for (int step = 0; step < STEPS; step++) {
        cl_event added;
        add(queue, x, y, 1, N, NULL, &added);
        OK(step % 2 ? clFinish(queue) : clWaitForEvents(1, &added));
        CHECK(own[N] == step * N + N - 1 && own[N + 1] == -1 - step);
        own[N]++, own[N + 1]--;
    }
    int *kept = clEnqueueMapBuffer(queue, y, CL_TRUE, CL_MAP_READ, 0, BYTES, 0, NULL, NULL, NULL);
    add(queue, y, y, 2, N, NULL, NULL);
    OK(clFinish(queue));
    CHECK(kept[5] == 15);
    OK(clEnqueueUnmapMemObject(queue, y, kept, 0, NULL, NULL) | clReleaseMemObject(x));
}

static void spoil(cl_mem buffer, void *memory)
{
    CHECK(buffer && ((int *)memory)[N - 1] == 2 * (N - 1));
    free(memory);
}

/* The program's memory goes with its buffer. Built by hetmap, an OpenMP loop has filled it. */
static void lend(void)
{
    int *own = malloc(BYTES);
#pragma omp parallel for
    for (int i = 0; i < N; i++)
        own[i] = 0;
    cl_mem x = buffer_of(CL_MEM_USE_HOST_PTR, own), y = ramp_buffer();
    cl_event marker;
    add(queue, x, y, 1, N, NULL, NULL);
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker) | clWaitForEvents(1, &marker));
    add(queue, x, y, 1, N, NULL, NULL);
    OK(clSetMemObjectDestructorCallback(x, spoil, own) | clReleaseMemObject(x) | clFinish(queue));
    add(queue, y, y, 1, N, NULL, NULL); /* which the program does not wait for */
}

static cl_int status_of(cl_event event)
{
    cl_int status;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

static void open_gate(cl_event event, cl_int status, void *gate)
{
    CHECK(status == CL_COMPLETE && status_of(event) == CL_COMPLETE);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
}

static atomic_int destroyed;

static void note_destruction(cl_mem buffer, void *turn)
{
    CHECK(buffer && destroyed++ == (long)turn);
}

static cl_ulong time_of(cl_event event, cl_profiling_info name)
{
    cl_ulong ns;
    OK(clGetEventProfilingInfo(event, name, sizeof ns, &ns, NULL));
    return ns;
}

/* A command's time leaves out its wait for the one before. */
static void profile(void)
{
    cl_command_queue timed = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_mem x = ramp_buffer(), y = ramp_buffer();
    cl_kernel linger = clCreateKernel(program, "linger", NULL);
    OK(clSetKernelArg(linger, 0, sizeof x, &x));
    for (int round = 0; round < STEPS; round++) {
        cl_event before, after;
        int got;
        OK(clEnqueueTask(timed, linger, 0, NULL, &before));
        if (round % 2)
            add(timed, x, y, 1, N, NULL, &after);
        else
            OK(clEnqueueReadBuffer(timed, x, CL_FALSE, 0, sizeof got, &got, 0, NULL, &after));
        OK(clFinish(timed));
        cl_ulong began = time_of(before, CL_PROFILING_COMMAND_START);
        cl_ulong ended = time_of(before, CL_PROFILING_COMMAND_END);
        CHECK(time_of(after, CL_PROFILING_COMMAND_START) > began + (ended - began) / 2);
    }
}

/* Commands with nothing to do succeed, and keep their places in the order. */
static void empty(void)
{
    cl_mem x = ramp_buffer(), y = ramp_buffer();
    cl_event gate = clCreateUserEvent(context, NULL), held;
    const size_t zeros[3] = { 0 }, flat[3] = { 0, 1, 1 };
    int word = 7;
    cl_int status;
    add(queue, x, y, 1, 0, gate, NULL);
    OK(clEnqueueWriteBuffer(queue, x, CL_FALSE, 0, 0, &word, 0, NULL, NULL));
    OK(clEnqueueCopyBuffer(queue, x, x, 4, 4, 0, 0, NULL, NULL));
    OK(clEnqueueFillBuffer(queue, x, &word, sizeof word, BYTES, 0, 0, NULL, &held));
    CHECK(status_of(held) == CL_QUEUED);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clEnqueueReadBuffer(queue, x, CL_TRUE, BYTES, 0, &word, 0, NULL, NULL));
    OK(clWaitForEvents(1, &held));
    expect_multiples(queue, x, 1);

    CHECK(clEnqueueReadBuffer(queue, x, CL_TRUE, BYTES + 1, 0, &word, 0, NULL, NULL) ==
          CL_INVALID_VALUE);
    CHECK(clEnqueueCopyBufferRect(queue, x, y, zeros, zeros, flat, 0, 0, 0, 0, 0, NULL, NULL) ==
          CL_INVALID_VALUE);
    CHECK(!clEnqueueMapBuffer(queue, x, CL_TRUE, CL_MAP_READ, 0, 0, 0, NULL, NULL, &status) &&
          status == CL_INVALID_VALUE);
}

/* Boxes go between two parts of one buffer, whose rows do not line up with its start. */
static void siblings(void)
{
    enum { ROWS = 5, WIDTH = 90, FROM_AT = 1024, FROM_ROW = 100, TO_AT = N / 2 };
    static int got[N], model[N];
    const size_t zeros[3] = { 0 }, region[3] = { WIDTH * sizeof(int), ROWS, 1 };
    for (size_t to_row = WIDTH; to_row <= FROM_ROW; to_row += FROM_ROW - WIDTH) {
        cl_mem whole = ramp_buffer(), y = ramp_buffer();
        cl_mem from = part_of(whole, FROM_AT, N / 4), to = part_of(whole, TO_AT, N / 4);
        add(queue, whole, y, 1, N, NULL, NULL);
        OK(clEnqueueCopyBufferRect(queue, from, to, zeros, zeros, region, FROM_ROW * sizeof(int), 0,
                                   to_row * sizeof(int), 0, 0, NULL, NULL));
        add(queue, whole, y, -1, N, NULL, NULL);
        OK(clEnqueueReadBuffer(queue, whole, CL_TRUE, 0, BYTES, got, 0, NULL, NULL));
        memcpy(model, ramp, BYTES);
        for (int row = 0; row < ROWS; row++)
            for (int i = 0; i < WIDTH; i++) {
                int at = TO_AT + row * (int)to_row + i;
                model[at] = 2 * (FROM_AT + row * FROM_ROW + i) - at;
            }
        CHECK(!memcmp(got, model, BYTES));
    }
}

static void events(void)
{
    cl_command_queue timed = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_event first = clCreateUserEvent(context, NULL), second = clCreateUserEvent(context, NULL),
             ran;
    cl_mem x = ramp_buffer(), y = ramp_buffer();
    OK(clSetMemObjectDestructorCallback(y, note_destruction, (void *)1));
    OK(clSetMemObjectDestructorCallback(y, note_destruction, (void *)0));
    add(queue, x, y, 10, N, second, NULL);
    add(timed, x, y, 1, N, first, &ran);
    OK(clReleaseMemObject(y) | clSetEventCallback(ran, CL_COMPLETE, open_gate, second));
    CHECK(status_of(ran) > CL_RUNNING && destroyed == 0);
    OK(clSetUserEventStatus(first, CL_COMPLETE) | clFlush(timed));
    expect_multiples(queue, x, 12);

    cl_ulong times[4];
    for (cl_uint i = 0; i < 4; i++)
        times[i] = time_of(ran, CL_PROFILING_COMMAND_QUEUED + i);
    CHECK(times[0] <= times[1] && times[1] <= times[2] && times[2] < times[3]);
    while (destroyed < 2)
        usleep(1000);
    OK(clReleaseEvent(ran) | clReleaseEvent(first) | clReleaseEvent(second));
    OK(clReleaseMemObject(x) | clReleaseCommandQueue(timed));
}

/* A failure reaches what waits for it. An unordered queue goes on around a command that is held. */
static void failure(void)
{
    cl_command_queue any =
        clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_event gate = clCreateUserEvent(context, NULL), held, free_to_run;
    cl_mem x = ramp_buffer(), y = ramp_buffer();
    add(any, x, y, 100, N, gate, &held);
    add(any, x, y, 1, N, NULL, &free_to_run);
    OK(clWaitForEvents(1, &free_to_run) | clSetUserEventStatus(gate, -1));
    CHECK(clWaitForEvents(1, &held) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    CHECK(status_of(held) < 0);
    expect_multiples(any, x, 2);
}

static void *count_up(void *unused)
{
    cl_command_queue own = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem x = ramp_buffer(), y = ramp_buffer();
    for (int step = 1; step <= 20; step++) {
        add(own, x, y, 1, N, NULL, NULL);
        if (step % 5 == 0)
            expect_multiples(own, x, step + 1);
    }
    OK(clReleaseMemObject(x) | clReleaseMemObject(y) | clReleaseCommandQueue(own));
    return unused;
}

static void threads(void)
{
    pthread_t all[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&all[i], NULL, count_up, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
}

static void local_memory(void)
{
    static int got[N];
    cl_mem x = ramp_buffer();
    cl_kernel mirror = clCreateKernel(program, "mirror", NULL);
    OK(clSetKernelArg(mirror, 0, sizeof x, &x) | clSetKernelArg(mirror, 1, 64 * sizeof(int), NULL));
    for (size_t group = 16; group <= 64; group *= 2)
        OK(clEnqueueNDRangeKernel(queue, mirror, 1, NULL, &(size_t){ N }, &group, 0, NULL, NULL));
    CHECK(clEnqueueNDRangeKernel(queue, mirror, 1, NULL, &(size_t){ N }, &(size_t){ 48 }, 0, NULL,
                                 NULL) == CL_INVALID_WORK_GROUP_SIZE);
    OK(clEnqueueReadBuffer(queue, x, CL_TRUE, 0, BYTES, got, 0, NULL, NULL));
    for (int i = 0; i < N; i++)
        CHECK(got[i] == (i ^ 15 ^ 31 ^ 63));
}

/* Later scenarios use the program that is loaded here. */
static void binary(void)
{
    const char *wrong = "kernel void f(misspelt x) {}";
    char log[4096];
    cl_program broken = clCreateProgramWithSource(context, 1, &wrong, NULL, NULL);
    CHECK(clBuildProgram(broken, 0, NULL, NULL, NULL, NULL) == CL_BUILD_PROGRAM_FAILURE);
    OK(clGetProgramBuildInfo(broken, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    CHECK(strstr(log, "misspelt"));

    size_t bytes;
    cl_int status;
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL));
    const unsigned char *saved = malloc(bytes);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof saved, &saved, NULL));
    for (size_t cut = 1; cut < bytes; cut += 7)
        CHECK(!clCreateProgramWithBinary(context, 1, &device, &cut, &saved, NULL, &status) &&
              status == CL_INVALID_BINARY);
    OK(clReleaseProgram(program));
    program = clCreateProgramWithBinary(context, 1, &device, &bytes, &saved, NULL, NULL);
    OK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
}

static cl_program compiled(const char *text, cl_program header)
{
    const char *name = "given.h";
    cl_program part = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
    OK(clCompileProgram(part, 0, NULL, NULL, 1, &header, &name, NULL, NULL));
    return part;
}

/* From an object and a library, with a header that is no file. */
static void linked(void)
{
    const char *declaration = "int times(int a, int b);\n";
    cl_program usual = program,
               header = clCreateProgramWithSource(context, 1, &declaration, NULL, NULL);
    cl_program helper = compiled("int times(int a, int b) { return a * b; }\n", header);
    cl_program parts[2] = { compiled("#include \"given.h\"\n"
                                     "kernel void add(global int *x, global const int *y, int k)\n"
                                     "{ x[get_global_id(0)] += times(k, y[get_global_id(0)]); }\n",
                                     header),
                            clLinkProgram(context, 0, NULL, "-create-library", 1, &helper, NULL,
                                          NULL, NULL) };
    cl_mem x = ramp_buffer(), y = ramp_buffer();
    for (int round = 0; round < 2; round++) {
        cl_int status;
        program =
            clLinkProgram(context, 0, NULL, round ? " " : NULL, 2, parts, NULL, NULL, &status);
        OK(status);
        for (int step = 0; step < STEPS; step++)
            add(queue, x, y, 1, N, NULL, NULL);
    }
    expect_multiples(queue, x, 1 + 2 * STEPS);
    program = usual;
}

/* `later` is written to the header once the program has been built. */
static void write_through_const(const char *options, const char *body, const char *later)
{
    const char *texts[] = { "kernel void add(global int *x, global const int *y, int k)\n"
                            "{ size_t i = get_global_id(0); ",
                            body, "}\n" };
    cl_program usual = program;
    cl_mem x = ramp_buffer(), y = ramp_buffer();
    FILE *header = fopen("later.h", "w");
    program = clCreateProgramWithSource(context, 3, texts, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    fputs(later, header);
    fclose(header);
    add(queue, x, y, 0, N, NULL, NULL);
    expect_multiples(queue, y, 2);
    remove("later.h");
    program = usual;
}

#define CAST_WRITE "((global int *)y)[i] += x[i];"

static void unconst(void)
{
    write_through_const("", CAST_WRITE, "");
    write_through_const("-w", "global int *p = y; p[i] += x[i];", "");
    write_through_const("-w", "atomic_add(y + i, x[i]);", "");
    write_through_const("-Werror -D POINTER=pointer",
                        "typedef global int *pointer; ((POINTER)y)[i] += x[i];", "");
    write_through_const("", "\n#pragma GCC diagnostic ignored \"-Wcast-qual\"\n" CAST_WRITE, "");
}

/* Only a device that builds it later writes at all. */
static void unconst_later(void)
{
    write_through_const("-I .", "\n#include \"later.h\"\n", CAST_WRITE);
}

/* It builds once only, as its header is then gone. */
static void elsewhere(void)
{
    const char *texts[] = { "#include \"passing.h\"\n", source };
    fclose(fopen("passing.h", "w"));
    program = clCreateProgramWithSource(context, 2, texts, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, "-I .", NULL, NULL));
    remove("passing.h");
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        { "chain", chain },     { "shuffle", shuffle },     { "events", events },
        { "failure", failure }, { "threads", threads },     { "local", local_memory },
        { "binary", binary },   { "elsewhere", elsewhere }, { "unmapped", unmapped },
        { "lend", lend },       { "linked", linked },       { "profile", profile },
        { "empty", empty },     { "siblings", siblings },   { "unconst-later", unconst_later },
        { "unconst", unconst }
    };
    cl_platform_id platform;
    char name[64];
    for (int i = 0; i < N; i++)
        ramp[i] = i;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    for (int word = 1; word < count; word++)
        for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
            if (strcmp(words[word], scenarios[i].name) == 0)
                scenarios[i].run();
    printf("right on %s\n", name);
    return 0;
}
