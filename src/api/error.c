/* Each thread's message from its latest failed call. */
#include "api/api.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static PER_THREAD const char *last_error;
static pthread_key_t own_message;

const char *hm_error(void)
{
    return last_error ? last_error : "no call has failed";
}

int api_refuse(const char *message)
{
    last_error = message;
    return -1;
}

static void make_key(void)
{
    pthread_key_create(&own_message, free);
}

int api_fail(const char *format, ...)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    struct error *error = pthread_getspecific(own_message);
    if (!error)
        pthread_setspecific(own_message, error = must_allocate(sizeof *error));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return api_refuse(error->message);
}
