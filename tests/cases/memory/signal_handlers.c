// Handlers touch device data under full masks, on an alternate stack, and from a fast timer.
// offload: 1
#define _GNU_SOURCE
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/time.h>
#include <time.h>

enum { N = 70001 };

static unsigned *v, *watched;
static volatile unsigned seen, sink;

static void advance(unsigned *v, long count, unsigned key)
{
    #pragma omp parallel for
    for (long i = 0; i < count; i++)
        v[i] = v[i] * 1664525u + key * (unsigned)i + 1;
}

static unsigned long digest(const unsigned *v, long count)
{
    unsigned long h = 1;
    for (long i = 0; i < count; i++)
        h = h * 1000003 + v[i];
    return h;
}

static void on_user(int number)
{
    seen = v[N / 2]++;
}

static void on_timer(int number)
{
    sink = ((volatile unsigned *)watched)[N - 1] + time(NULL);
}

static void on_timer_thread(union sigval done)
{
    seen = v[N - 1];
    sem_post(done.sival_ptr);
}

int main(void)
{
    v = calloc(N, sizeof *v);
    watched = calloc(N, sizeof *watched);
    sigaltstack(&(stack_t){ .ss_sp = malloc(1 << 16), .ss_size = 1 << 16 }, NULL);
    struct sigaction action = { .sa_handler = on_user, .sa_flags = SA_ONSTACK | SA_RESTART };
    sigfillset(&action.sa_mask);
    sigaction(SIGUSR1, &action, NULL);
    sigset_t all = action.sa_mask, all_but_user = all, none;
    sigdelset(&all_but_user, SIGUSR1);
    sigprocmask(SIG_SETMASK, &all, &none);

    for (int way = 0; way < 4; way++) {
        advance(v, N, way);
        raise(SIGUSR1);
        if (way == 0)
            sigsuspend(&all_but_user);
        else if (way == 1)
            pselect(0, NULL, NULL, NULL, NULL, &all_but_user);
        else if (way == 2)
            ppoll(NULL, 0, NULL, &all_but_user);
        else
            epoll_pwait(epoll_create1(0), &(struct epoll_event){ 0 }, 1, -1, &all_but_user);
        printf("seen %u %016lx\n", seen, digest(v, N));
    }

    sem_t done;
    timer_t timer;
    struct sigevent event = { .sigev_notify = SIGEV_THREAD,
                              .sigev_notify_function = on_timer_thread,
                              .sigev_value.sival_ptr = &done };
    sem_init(&done, 0, 0);
    advance(v, N, 9);
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1 }, NULL);
    sem_wait(&done);
    printf("thread saw %u\n", seen);

    sigprocmask(SIG_SETMASK, &none, NULL);
    action.sa_handler = on_timer;
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 500 }, { 0, 500 } }, NULL);
    for (int turn = 0; turn < 200; turn++) {
        advance(watched, N, turn);
        advance(v, N, v[turn]++);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
    printf("timed %016lx %016lx\n", digest(v, N), digest(watched, N));
    return 0;
}
