/* Interposing on signal set-up. */
#include "runtime/signals.h"

#include "runtime/interpose.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>
#include <ucontext.h>

static atomic_ulong handled; /* a bit for each signal that has ever had a handler */

/* The program's disposition for SIGSEGV. A change fills the next slot and then publishes it, so
 * that the fault handler needs no lock. */
static struct sigaction dispositions[16];
static atomic_uint claimed;
static struct sigaction *_Atomic disposition;

static struct sigaction *exchange_disposition(const struct sigaction *action)
{
    struct sigaction *slot = &dispositions[atomic_fetch_add(&claimed, 1) % COUNT_OF(dispositions)];
    *slot = *action;
    return atomic_exchange(&disposition, slot);
}

static void (*own_handler)(int, siginfo_t *, void *);

/* On the alternate stack if the program's handler wants that, as it may be for a stack overflow. */
static void install(int program_flags)
{
    struct sigaction own = { .sa_sigaction = own_handler,
                             .sa_flags = SA_SIGINFO | SA_NODEFER |
                                         (program_flags & (SA_ONSTACK | SA_RESTART)) };
    sigfillset(&own.sa_mask);
    sigdelset(&own.sa_mask, SIGSEGV);
    NEXT(sigaction)(SIGSEGV, &own, NULL);
}

void signals_take_segv(void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction current;
    NEXT(sigaction)(SIGSEGV, NULL, &current);
    own_handler = handler;
    exchange_disposition(&current);
    install(current.sa_flags);
}

void signals_forward_segv(siginfo_t *info, void *context)
{
    struct sigaction action = *atomic_load(&disposition);
    const struct sigaction fatal = { .sa_handler = SIG_DFL };
    bool sent = info->si_code <= 0;
    if (action.sa_handler == SIG_IGN && sent)
        return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        NEXT(sigaction)(SIGSEGV, &fatal, NULL); /* a real fault now repeats, where it happened */
        if (sent)
            raise(SIGSEGV);
        return;
    }
    if ((unsigned)action.sa_flags & SA_RESETHAND)
        exchange_disposition(&fatal);
    sigset_t mask;
    sigemptyset(&mask);
    for (int number = 1; number < NSIG; number++)
        if (number != SIGSEGV && (sigismember(&((ucontext_t *)context)->uc_sigmask, number) == 1 ||
                                  sigismember(&action.sa_mask, number) == 1))
            sigaddset(&mask, number);
    NEXT(pthread_sigmask)(SIG_SETMASK, &mask, NULL);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(SIGSEGV, info, context);
    else
        action.sa_handler(SIGSEGV);
}

bool signals_may_be_in_handler(void)
{
    sigset_t blocked;
    NEXT(pthread_sigmask)(SIG_BLOCK, NULL, &blocked);
    for (unsigned long bits = PEEK(handled); bits; bits &= bits - 1)
        if (sigismember(&blocked, __builtin_ctzl(bits) + 1))
            return true;
    return false;
}

bool signals_block_handled(sigset_t *before)
{
    unsigned long bits = atomic_load_explicit(&handled, memory_order_relaxed);
    if (!bits)
        return false;
    sigset_t mask;
    sigemptyset(&mask);
    for (; bits; bits &= bits - 1)
        sigaddset(&mask, __builtin_ctzl(bits) + 1);
    return NEXT(pthread_sigmask)(SIG_BLOCK, &mask, before) == 0;
}

/* A fault with SIGSEGV blocked kills the process, so the program never gets to block it. */
static const sigset_t *sparing_segv(const sigset_t *mask, sigset_t *copy)
{
    if (!mask || !runtime.protects || in_runtime)
        return mask;
    *copy = *mask;
    sigdelset(copy, SIGSEGV);
    return copy;
}

/* Masks survive exec, so the parent may have blocked it. */
__attribute__((constructor)) static void unblock_segv(void)
{
    sigset_t segv;
    sigemptyset(&segv);
    sigaddset(&segv, SIGSEGV);
    NEXT(pthread_sigmask)(SIG_UNBLOCK, &segv, NULL);
}

static void note_handler(int number, sighandler_t handler)
{
    bool from_fault = number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL;
    if (handler != SIG_DFL && handler != SIG_IGN && number > 0 && number <= 64 && !from_fault)
        atomic_fetch_or(&handled, 1UL << (number - 1));
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    if (in_runtime) /* PoCL and LLVM would install handlers for the whole process */
        action = NULL;
    if (number == SIGSEGV && atomic_load(&disposition)) {
        const struct sigaction *before =
            action ? exchange_disposition(action) : atomic_load(&disposition);
        if (action)
            install(action->sa_flags);
        if (old)
            *old = *before;
        return 0;
    }
    struct sigaction copy;
    if (action) {
        note_handler(number, action->sa_handler);
        copy = *action;
        sparing_segv(&action->sa_mask, &copy.sa_mask);
    }
    return NEXT(sigaction)(number, action ? &copy : NULL, old);
}

/* LLVM would replace a sanitizer's alternate stack, which the sanitizer then fails to unmap. */
EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
    return NEXT(sigaltstack)(in_runtime ? NULL : stack, old);
}

static sighandler_t set_handler(sighandler_t (*real)(int, sighandler_t), int number,
                                sighandler_t handler, unsigned flags)
{
    if (!in_runtime && number != SIGSEGV) {
        note_handler(number, handler);
        return real(number, handler);
    }
    struct sigaction action = { .sa_handler = handler, .sa_flags = (int)flags }, old;
    return sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    return set_handler(NEXT(signal), number, handler, SA_RESTART);
}

/* What signal() is under -std=c11 and the like. */
EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return set_handler(NEXT(__sysv_signal), number, handler, SA_RESETHAND | SA_NODEFER);
}

EXPORT int sigprocmask(int how, const sigset_t *mask, sigset_t *old)
{
    sigset_t copy;
    return NEXT(sigprocmask)(how, how == SIG_UNBLOCK ? mask : sparing_segv(mask, &copy), old);
}

EXPORT int pthread_sigmask(int how, const sigset_t *mask, sigset_t *old)
{
    sigset_t copy;
    return NEXT(pthread_sigmask)(how, how == SIG_UNBLOCK ? mask : sparing_segv(mask, &copy), old);
}

/* Handlers that interrupt these calls run with the mask given to them. */
EXPORT int sigsuspend(const sigset_t *mask)
{
    sigset_t copy;
    return NEXT(sigsuspend)(sparing_segv(mask, &copy));
}

EXPORT int pselect(int count, fd_set *reading, fd_set *writing, fd_set *failing,
                   const struct timespec *timeout, const sigset_t *mask)
{
    sigset_t copy;
    return NEXT(pselect)(count, reading, writing, failing, timeout, sparing_segv(mask, &copy));
}

EXPORT int ppoll(struct pollfd *files, nfds_t count, const struct timespec *timeout,
                 const sigset_t *mask)
{
    sigset_t copy;
    return NEXT(ppoll)(files, count, timeout, sparing_segv(mask, &copy));
}

EXPORT int epoll_pwait(int fd, struct epoll_event *events, int count, int timeout_ms,
                       const sigset_t *mask)
{
    sigset_t copy;
    return NEXT(epoll_pwait)(fd, events, count, timeout_ms, sparing_segv(mask, &copy));
}

struct notice {
    void (*function)(union sigval);
    union sigval value;
};

static void notify(union sigval wrapped)
{
    const struct notice *notice = wrapped.sival_ptr;
    unblock_segv();
    notice->function(notice->value);
}

/* glibc runs a timer's function with all signals blocked. It may do so after the timer has been
 * deleted, so the notice is never freed. */
EXPORT int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer)
{
    struct sigevent copy;
    if (runtime.protects && !in_runtime && event && event->sigev_notify == SIGEV_THREAD) {
        struct notice *notice = must_allocate(sizeof *notice);
        *notice = (struct notice){ event->sigev_notify_function, event->sigev_value };
        copy = *event;
        copy.sigev_notify_function = notify;
        copy.sigev_value.sival_ptr = notice;
        event = &copy;
    }
#ifdef __x86_64__ /* before glibc 2.36, dlsym finds an older version with another timer_t */
    __typeof__(timer_create) *current = dlvsym(RTLD_NEXT, "timer_create", "GLIBC_2.3.3");
    if (current)
        return current(clock, event, timer);
#endif
    return NEXT(timer_create)(clock, event, timer);
}
