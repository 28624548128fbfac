/* The SIGSEGV handler and the thread that works for it. */
#include "runtime/fault.h"

#include "runtime/place.h"
#include "runtime/residence.h"
#include "runtime/signals.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

/* Lives on the asker's stack until `done`. */
struct request {
    struct request *next;
    const char *start; /* NULL asks for the devices to finish */
    size_t bytes;
    bool writes;
    atomic_int done;
};

static struct request *_Atomic requests;
static atomic_int doorbell;
static atomic_bool serving;

static void sleep_while(atomic_int *word, int value)
{
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL, NULL, 0);
}

static void wake(atomic_int *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static void serve(const struct request *request)
{
    runtime_lock();
    struct block *block = request->start ? block_at(request->start) : NULL;
    if (block) {
        size_t offset = (size_t)(request->start - block->start);
        residence_touch(block, offset, offset + MIN(request->bytes, block->bytes), request->writes);
    } else if (!request->start) {
        places_finish();
    }
    runtime_unlock();
}

static void *serve_for_ever(void *unused)
{
    for (;;) {
        int rung = atomic_load(&doorbell);
        struct request *request = atomic_exchange(&requests, NULL);
        if (!request)
            sleep_while(&doorbell, rung);
        for (struct request *next; request; request = next) {
            next = request->next;
            serve(request);
            atomic_store(&request->done, 1);
            wake(&request->done);
        }
    }
    return unused;
}

/* A handler that jumped out of here would take the request's memory with it, so none may run. */
static void ask(struct request *request)
{
    int error_number = errno;
    sigset_t before;
    bool masked = signals_block_handled(&before);
    request->next = atomic_load(&requests);
    while (!atomic_compare_exchange_weak(&requests, &request->next, request))
        continue;
    atomic_fetch_add(&doorbell, 1);
    wake(&doorbell);
    while (!atomic_load(&request->done))
        sleep_while(&request->done, 0);
    if (masked)
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error_number;
}

void service_touch(const void *start, size_t bytes, bool writes)
{
    ask(&(struct request){ .start = start, .bytes = bytes, .writes = writes });
}

void service_finish_devices(void)
{
    if (atomic_load(&serving))
        ask(&(struct request){ 0 });
}

/* Where the processor does not say, a write shows itself by faulting again once it may read. */
static bool is_write(const void *address, const ucontext_t *context)
{
    static PER_THREAD const void *last_address;
    static PER_THREAD unsigned long last_epoch;
    unsigned long epoch = atomic_load(&runtime.epoch);
    bool again = address == last_address && epoch == last_epoch;
    last_address = address;
    last_epoch = epoch;
#ifdef __x86_64__
    enum { PAGE_FAULT_WRITE = 2 };
    return again || (context->uc_mcontext.gregs[REG_ERR] & PAGE_FAULT_WRITE);
#else
    (void)context;
    return again;
#endif
}

/* No service makes data executable, so a jump into it would fault for ever. */
static bool is_jump(const void *address, const ucontext_t *context)
{
#ifdef __x86_64__
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP] == (uintptr_t)address;
#else
    return context->uc_mcontext.pc == (uintptr_t)address;
#endif
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)number;
    const struct block *block = info->si_code == SEGV_ACCERR ? block_at(info->si_addr) : NULL;
    if (block && block->guarded && !in_runtime && runtime.protects &&
        !is_jump(info->si_addr, context))
        service_touch(info->si_addr, 1, is_write(info->si_addr, context));
    else
        signals_forward_segv(info, context);
}

bool faults_start(struct error *error)
{
    if (atomic_load(&serving))
        return true;
    if (!runtime_spawn(serve_for_ever, NULL))
        return fail(error, "cannot start a thread to serve page faults");
    signals_take_segv(on_fault);
    atomic_store(&serving, true);
    return true;
}
