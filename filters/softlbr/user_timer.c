#include "filters/softlbr/user_timer.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_event(pid_t tid, bool wakes)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attr,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = USER_TIMER_PERIOD,
        .sample_type = PERF_SAMPLE_TIME,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .wakeup_events = wakes,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };

    return (int)syscall(SYS_perf_event_open, &attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

/* A page for the header, and one for records. */
static size_t ring_size(void)
{
    return 2 * (size_t)getpagesize();
}

static bool map_ring(struct user_timer *timer)
{
    void *ring = mmap(NULL, ring_size(), PROT_READ, MAP_SHARED, timer->fd, 0);

    timer->ring = ring == MAP_FAILED ? NULL : ring;
    return timer->ring;
}

static bool direct_signal(const struct user_timer *timer, pid_t tid)
{
    return fcntl(timer->fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, tid}) == 0 &&
           fcntl(timer->fd, F_SETSIG, timer->signal) == 0 &&
           fcntl(timer->fd, F_SETFL, O_ASYNC) == 0;
}

bool user_timer_open(struct user_timer *timer, pid_t tid, int signal)
{
    if (timer->fd >= 0 && timer->signal == signal)
        return true;
    user_timer_close(timer);
    *timer = (struct user_timer){.fd = open_event(tid, !signal), .signal = signal};
    if (timer->fd >= 0 && (signal ? direct_signal(timer, tid) : map_ring(timer)))
        return true;
    user_timer_close(timer);
    return false;
}

void user_timer_close(struct user_timer *timer)
{
    if (timer->ring)
        munmap(timer->ring, ring_size());
    if (timer->fd >= 0)
        close(timer->fd);
    *timer = USER_TIMER_CLOSED;
}

static uint64_t read_total(const struct user_timer *timer)
{
    uint64_t total;

    return read(timer->fd, &total, sizeof total) == sizeof total ? total : timer->total;
}

static uint64_t ring_head(const struct user_timer *timer)
{
    return __atomic_load_n(&timer->ring->data_head, __ATOMIC_ACQUIRE);
}

void user_timer_arm(struct user_timer *timer)
{
    timer->total = read_total(timer);
    timer->head = timer->ring ? ring_head(timer) : 0;
    ioctl(timer->fd, PERF_EVENT_IOC_REFRESH, 1);
}

void user_timer_disarm(struct user_timer *timer)
{
    ioctl(timer->fd, PERF_EVENT_IOC_DISABLE, 0);
}

int64_t user_timer_elapsed(const struct user_timer *timer)
{
    return (int64_t)(read_total(timer) - timer->total);
}

int64_t user_timer_spin(const struct user_timer *timer, int64_t deadline)
{
    const uint64_t *records = (const uint64_t *)timer->ring + ring_size() / 2 / sizeof *records;
    uint64_t head;

    while ((head = ring_head(timer)) == timer->head)
        if (now() >= deadline)
            return 0;
    /* The time is the sample's last word. */
    return (int64_t)records[(head - sizeof *records) % (ring_size() / 2) / sizeof *records];
}

int64_t user_timer_wait(const struct user_timer *timer, int64_t deadline)
{
    struct pollfd event = {.fd = timer->fd, .events = POLLIN};
    int64_t fired;

    /* The first wake-up may be for a tick that an earlier spin saw. */
    while (!(fired = user_timer_spin(timer, 0)) && !(event.revents & POLLHUP)) {
        struct timespec left = timespec_of(deadline - now());

        if (ppoll(&event, 1, &left, NULL) == 0)
            break;
    }
    return fired;
}
