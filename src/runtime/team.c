/* Teams, and their meetings. */
#include "runtime/team.h"

#include "runtime/openmp.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_TEAMS = 4, /* that the program's own threads run at once */
    MOST_SEATS = 1022,
    /* A meeting is its turn times this, plus the threads that have come. */
    TURN = 1024,
    CALLED_OFF = TURN - 1,
    SPINS_BETWEEN_LOOKS = 64,
};
/* Waking a thread takes 50 us, so it spins through a launch that is not much longer than that. */
static const double SPINNING_S = 1e-3;
static const struct timespec NAP = { .tv_nsec = 500000 };

struct seat {
    _Alignas(64) atomic_ulong passed; /* the latest turn that its thread has gone by */
    struct hm_rt_launch *launch;
};

static struct team {
    _Alignas(64) atomic_bool taken;
    atomic_ulong region; /* counts the regions that have ended */
    unsigned long first_turn;
    _Alignas(64) atomic_ulong meeting;
    _Alignas(64) atomic_ulong released; /* the turn of the latest meeting that has ended */
    int answer;
    atomic_uint bell, sleepers;
    struct seat seats[MOST_SEATS];
} teams[MOST_TEAMS];

static PER_THREAD struct {
    struct team *team;
    unsigned long region, turn;
    int seat, size;
} me;

EXPORT void *hm_rt_team_begin(void)
{
    if (!(runtime.offloads || runtime.settings.history) || !omp_get_level || omp_get_level() > 0)
        return NULL;
    for (struct team *team = teams; team < teams + MOST_TEAMS; team++)
        if (!atomic_exchange(&team->taken, true))
            return team;
    return NULL;
}

EXPORT void hm_rt_team_join(void *team)
{
    if (!team)
        return;
    me.team = team;
    me.region = PEEK(me.team->region);
    me.turn = me.team->first_turn;
    me.seat = omp_get_thread_num();
    me.size = omp_get_num_threads();
}

EXPORT void hm_rt_team_end(void *ended)
{
    struct team *team = ended;
    if (!team)
        return;
    team->first_turn = MAX(me.turn, PEEK(team->meeting) / TURN);
    POKE(team->region, me.region + 1);
    atomic_store_explicit(&team->taken, false, memory_order_release);
}

int team_begin_turn(void)
{
    int level = omp_get_level ? omp_get_level() : 0;
    if (level == 0)
        return 1;
    if (level > 1 || !me.team || me.region != PEEK(me.team->region) || me.size > MOST_SEATS)
        return 0;
    me.turn++;
    return me.size;
}

int team_seat(void)
{
    return omp_get_thread_num ? omp_get_thread_num() : 0;
}

void team_pass(void)
{
    POKE(me.team->seats[me.seat].passed, me.turn);
}

static void ring(struct team *team)
{
    team->bell++;
    if (team->sleepers > 0)
        syscall(SYS_futex, &team->bell, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

static void doze(struct team *team, unsigned bell, const struct timespec *longest)
{
    int error_number = errno;
    team->sleepers++;
    syscall(SYS_futex, &team->bell, FUTEX_WAIT_PRIVATE, bell, longest, NULL, 0);
    team->sleepers--;
    errno = error_number;
}

static void relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __asm__ volatile("yield");
#endif
}

/* An earlier meeting that is still open is one that this thread has passed, so it ends here. */
static bool arrive(struct team *team)
{
    unsigned long seen = team->meeting, opened = me.turn * TURN, wanted;
    do {
        if (seen >= opened + CALLED_OFF)
            return false;
        wanted = MAX(seen, opened) + 1;
    } while (!atomic_compare_exchange_weak(&team->meeting, &seen, wanted));
    if (wanted == opened + (unsigned long)me.size)
        ring(team);
    return true;
}

static bool someone_has_passed(const struct team *team)
{
    for (int seat = 0; seat < me.size; seat++)
        if (PEEK(team->seats[seat].passed) >= me.turn)
            return true;
    return false;
}

static enum attendance await(struct team *team, double patience_s)
{
    unsigned long opened = me.turn * TURN, full = opened + (unsigned long)me.size;
    double began_s = clock_seconds(), spinning_s = me.size <= runtime.cores ? SPINNING_S : 0;
    for (int spins = 1;; spins++) {
        unsigned bell = team->bell;
        unsigned long seen = team->meeting; /* first, as a release may be followed by a new one */
        if (me.seat == 0 ? seen == full : team->released == me.turn)
            return MET;
        if (seen >= opened + CALLED_OFF)
            return PASSED_BY;
        relax();
        if (spins < SPINS_BETWEEN_LOOKS)
            continue;
        double waited_s = clock_seconds() - began_s;
        bool passed = seen != full && someone_has_passed(team);
        if (passed || (seen != full && waited_s > patience_s)) {
            if (atomic_compare_exchange_strong(&team->meeting, &seen, opened + CALLED_OFF)) {
                ring(team);
                return passed ? PASSED_BY : TIMED_OUT;
            }
        } else if (waited_s > spinning_s) {
            doze(team, bell, seen == full ? NULL : &NAP);
        }
        spins = 0;
    }
}

enum attendance team_meet(struct hm_rt_launch *launch, double patience_s)
{
    me.team->seats[me.seat].launch = launch;
    enum attendance attendance = arrive(me.team) ? await(me.team, patience_s) : PASSED_BY;
    if (attendance != MET)
        team_pass();
    return attendance;
}

struct hm_rt_launch *team_launch(int seat)
{
    return me.team->seats[seat].launch;
}

void team_release(int answer)
{
    me.team->answer = answer;
    me.team->released = me.turn;
    ring(me.team);
}

int team_answer(void)
{
    return me.team->answer;
}
