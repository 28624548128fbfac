// System calls and stdio read and fill arrays, and names beside them, that a device wrote last.
// offload: 1
// flags: -D_FORTIFY_SOURCE=2
#define _GNU_SOURCE
#include <aio.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { N = 50021, PART = 20000 };

static struct {
    char name[32], other_name[32], command[32];
    unsigned v[N];
} job;
static unsigned *w;
static int ends[2];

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

/* Both arrays are on the device when the call is made. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        advance(job.v, N, __LINE__);                                                               \
        advance(w, N, 1);                                                                          \
        long result = (call);                                                                      \
        printf("%s: %ld %lx %lx\n", #call, result, digest(job.v, N), digest(w, N));                \
    } while (0)

static long await(int status, struct aiocb *request)
{
    aio_suspend((const struct aiocb *[]){ request }, 1, NULL);
    return status ? status : aio_return(request);
}

static void *receive(void *unused)
{
    return (void *)recv(ends[1], w, PART, MSG_WAITALL);
}

int main(void)
{
    w = calloc(N, sizeof *w);
    strcpy(job.name, "data");
    strcpy(job.other_name, "renamed");
    strcpy(job.command, "exit 3");
    volatile size_t part = PART;
    struct iovec parts[] = { { job.v + 5, PART }, { w + N / 2, PART } };
    struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };
    struct stat status;
    FILE *file;
    int fd;

    TRY((fd = open(job.name, O_RDWR | O_CREAT, 0600)) >= 0);
    TRY(writev(fd, parts, 2));
    TRY(pwritev2(fd, parts, 2, PART, 0));
    TRY(preadv(fd, parts, 2, 4));
    TRY(preadv2(fd, parts, 2, 8, 0));
    TRY(pread(fd, job.v, part, 12));
    TRY(stat(job.name, &status) ? -1 : status.st_size + (status.st_mode & 0777));
    TRY((file = fopen(job.name, "r+")) && setvbuf(file, NULL, _IONBF, 0) == 0);
    TRY(fread(job.v, 1, part, file));
    TRY(fwrite(w, sizeof *w, N, file));
    TRY(rename(job.name, job.other_name));
    TRY(system(job.command));
    TRY(pclose(popen(job.command, "r")));

    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    TRY(sendmsg(ends[0], &message, 0));
    TRY(recvmsg(ends[1], &message, MSG_WAITALL));

    pthread_t reader;
    void *received;
    pthread_create(&reader, NULL, receive, NULL);
    for (int turn = 0; turn < 20; turn++) {
        advance(w + N / 2, N / 2, turn);
        write(ends[0], w + N / 2, PART / 20);
    }
    pthread_join(reader, &received);
    TRY((long)received);

    struct aiocb request = { .aio_fildes = fd, .aio_buf = w, .aio_nbytes = PART };
    TRY(await(aio_read(&request), &request));
    TRY(remove(job.other_name));
    return 0;
}
