/* What the files that write a report share. */
#pragma once
#include "report/report.h"

/* schedule.c: a mapping as events in time, which follow one another as the cost rules have it. */
enum event_kind { EVENT_STARTUP, EVENT_COPY, EVENT_RUN };
struct event {
    enum event_kind kind;
    size_t launch;
    int device;       /* that runs, starts or receives */
    int buffer, from; /* of a copy */
    double start_s, seconds;
};
void schedule_walk(const struct problem *problem, const uint8_t *devices,
                   void (*visit)(const struct event *, void *), void *context);

/* accounts.c */
struct kernel_account {
    int kernel;
    double seconds, copying_s;
    size_t launches[MOST_PROFILE_DEVICES];
    /* Of its launches that had a choice: their time, and the least that another device had. */
    double chosen_s, other_s;
    int other; /* such a device, or -1 */
};

/* An array, which a record may have cut into several buffers. */
struct array_account {
    const char *name;
    double bytes, moved_bytes, seconds;
    size_t copies;
    int last_puller; /* the kernel that last brought it to the first device, or -1 */
};

struct accounts {
    VEC(struct kernel_account) kernels; /* the longest first */
    VEC(struct array_account) arrays;   /* the costliest to copy first */
    double run_s[MOST_PROFILE_DEVICES], copy_s, startup_s;
    bool has_choice; /* some launch has times on several devices */
};
struct accounts accounts_take(const struct report *report);

struct page {
    struct report *report;
    const struct profile *profile;
    struct arena *arena;
    struct text *out;
    struct accounts accounts;
    struct comparison comparison; /* empty without a choice */
};

/* html.c: each gives text that is safe in an element, or in a quoted attribute. */
const char *html_text(struct arena *arena, const char *text);
/* The same, cut short if it is long. */
const char *html_name(struct arena *arena, const char *name);
const char *html_seconds(struct arena *arena, double seconds);
const char *html_bytes(struct arena *arena, double bytes);
const char *html_count(struct arena *arena, size_t count);
void html_begin(struct text *out, const char *title);
/* Headings are separated by '|'; one that starts with '>' is over numbers. */
void html_table(struct text *out, const char *headings);
#define HTML_TABLE_END "</table></div>\n"
/* The style sheet has the classes c0 and up, and cx for all beyond. */
enum { COLOURS = 8 };
const char *html_colour(struct arena *arena, int rank);
void html_key(struct text *out, int rank, const char *safe_label);

/* chart.c: both axes are logarithmic, and values that are not positive are left out. */
struct point {
    double x, y;
};
struct chart_series {
    const char *name;
    VEC(struct point) line, dots;
};
struct chart {
    const char *x_title;
    VEC(struct chart_series) series;
    VEC(double) marks; /* vertical rules */
};
void chart_draw(struct text *out, const struct chart *chart);

/* The sections. */
void page_lead(struct page *page);
void page_timeline(struct page *page);
void page_curves(struct page *page);

static inline const char *device_html(const struct page *page, int device)
{
    return html_name(page->arena, page->profile->device_names.list.items[device]);
}

static inline const char *kernel_html(const struct page *page, int kernel)
{
    return html_name(page->arena, page->profile->kernel_names.list.items[kernel]);
}
