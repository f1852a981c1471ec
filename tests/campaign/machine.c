// Preloaded into every process of a campaign, to shift the clock and simulate a full disk for all of them at once.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const volatile struct state { int64_t seconds_ahead, is_full; } *state;

__attribute__((constructor)) static void attach(void) {
    int file = open(getenv("MACHINE_STATE"), O_RDONLY);
    state = mmap(NULL, sizeof *state, PROT_READ, MAP_SHARED, file, 0);
    close(file);
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    static int (*real)(clockid_t, struct timespec *);
    if (!real) real = dlsym(RTLD_NEXT, "clock_gettime");
    int status = real(clock, time);
    if (state && clock == CLOCK_REALTIME) time->tv_sec += state->seconds_ahead;
    return status;
}

// SQLite and PostgreSQL write with pwrite. The bank and the agents' journal do not, so they keep working.
ssize_t pwrite64(int file, const void *bytes, size_t count, off64_t offset) {
    if (!state || !state->is_full) return syscall(SYS_pwrite64, file, bytes, count, offset);
    errno = ENOSPC;
    return -1;
}

ssize_t pwrite(int, const void *, size_t, off_t) __attribute__((alias("pwrite64")));
