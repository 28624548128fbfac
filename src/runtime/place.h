/* The places that this process may use: the host, and devices, which start in the background. */
#pragma once
#include "history/history.h"
#include "runtime/runtime.h"

enum progress { NOT_BEGUN, PENDING, READY, FAILED };

struct place {
    const char *request;        /* the name that the settings give */
    double started_s, ready_s;  /* since the program began */
    double setup_s;             /* spent on allocating and registering */
    double first_touch_s;       /* spent on making the host's untouched pages real */
    struct processor processor; /* use place_processor */
    bool identified;            /* `processor` has been checked against `device` */
    struct device device;
    _Atomic enum progress progress;
    atomic_bool found; /* `device` is set, which is enough to compile for it */
    bool queued;
    bool allowed; /* for OpenMP's loops, and by the power cap */
    bool remote;  /* a node */
    bool guest;   /* it is for an OpenCL program's kernels instead */
    struct error failure;
};

extern struct place places[MOST_PLACES];
extern int place_count;

void places_configure(void);
/* Whether any driver has been loaded. */
bool places_started(void);
/* Lets background work end, since the process is about to. */
void places_stop(void);
bool places_stopping(void);

/* These need the lock. Until a device is found, they are what the history or the defaults say. */
struct processor *place_processor(int place);
/* One of this machine's, not a worker's. */
bool place_is_gpu(int place);
/* Whether so many threads keep it busy. */
bool place_is_filled(int place, double threads);
/* Blocks are pinned, if the device can do that. */
const struct link *place_link(int place, enum direction direction, bool of_block);

/* One kernel compiled for one place. */
struct build {
    _Atomic enum progress progress;
    int place;
    unsigned turn;
    char *sources[HM_RT_DIALECTS];
    bool fuses;
    struct program *program;
    int most_members;
    struct error failure;
};

/* These two return at once and need the lock. A build starts its place if need be. */
void place_start(int place);
struct build *build_start(int place, const struct hm_rt_kernel *kernel, int variant);
/* Waits while `progress` is pending. The caller must not hold the lock. */
void progress_await(_Atomic enum progress *progress);

/* The rest needs the lock and a ready place. What cannot be recovered from stops the program. */
struct buffer *place_allocate(int place, size_t bytes);
void place_release(int place, struct buffer *buffer);
bool place_upload(int place, struct buffer *to, size_t offset, const void *from, size_t bytes,
                  enum copy_manner manner, struct error *error);
void place_download(int place, void *to, struct buffer *from, size_t offset, size_t bytes,
                    enum copy_manner manner);
bool place_clear(int place, struct buffer *buffer, size_t offset, size_t bytes,
                 struct error *error);
bool place_pin(int place, void *start, size_t bytes);
void place_unpin(int place, void *start);
bool place_launch(const struct build *build, const struct grid *grid,
                  const struct argument *arguments, int count, struct error *error);
/* After a kernel has been put in its queue. */
void place_note_launch(int place);
void place_mark(int place, enum queue_mark mark);
double place_marked_s(int place, enum queue_mark from, enum queue_mark to);
void place_finish(int place);
void places_finish(void);
