#include "filters/softlbr/sandbox.h"

#include "filters/softlbr/clock.h"
#include "filters/softlbr/emulator/emulator.h"
#include "filters/softlbr/procfs.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE (500 * MILLISECOND) /* A thread is stopped for no longer than this. */
#define SOURCE_LIFETIME (1 * SECOND) /* Of the constant pages that the emulator keeps. */

enum { WAITS_WHILE_NO_THREAD_IS_STOPPED = 20, ARENA_SIZE = 64 << 20 };

static void close_emulator(struct sandbox *sandbox)
{
    close(sandbox->socket);
    sandbox->socket = -1;
}

static bool await_reply(struct sandbox *sandbox, int waits)
{
    uint8_t reply;
    ssize_t size;

    /* EINTR comes after job control has stopped us. */
    while ((size = read(sandbox->socket, &reply, 1)) < 0 && (errno == EINTR || errno == EAGAIN)) {
        if (errno == EAGAIN && --waits == 0) {
            kill(sandbox->pid, SIGKILL);
            break;
        }
    }
    if (size == 1)
        return true;
    sandbox->failures++;
    close_emulator(sandbox);
    return false;
}

static bool start_emulator(struct sandbox *sandbox)
{
    struct timeval patience = {0, PATIENCE / MICROSECOND};
    long seed = lrand48();
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    sandbox->pid = fork();
    if (sandbox->pid == 0) {
        prctl(PR_SET_NAME, "lbr-emulator");
        srand48(seed);
        emulator_serve(sandbox->channel, ends[1], sandbox->with_stacks);
    }
    close(ends[1]);
    sandbox->socket = ends[0];
    sandbox->processor = -1;
    sandbox->version = 0;
    sandbox->cpu_time = 0;
    clock_getcpuclockid(sandbox->pid, &sandbox->clock);
    setsockopt(sandbox->socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    return await_reply(sandbox, WAITS_WHILE_NO_THREAD_IS_STOPPED);
}

void sandbox_init(struct sandbox *sandbox, bool with_stacks)
{
    *sandbox = (struct sandbox){.with_stacks = with_stacks};
    sandbox->channel = mmap(NULL, sizeof *sandbox->channel, PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (sandbox->channel == MAP_FAILED)
        fail_errno("cannot allocate memory for the emulator");
    maps_refresh(&sandbox->own_maps, getpid());
    if (!start_emulator(sandbox))
        fail("cannot record here: the emulator does not start");
}

void sandbox_deinit(struct sandbox *sandbox)
{
    if (sandbox->socket >= 0) {
        /* Waiting makes its time count as softlbr's. */
        if (waitpid(sandbox->pid, NULL, WNOHANG) == 0 && kill(sandbox->pid, SIGKILL) == 0)
            waitpid(sandbox->pid, NULL, 0);
        close_emulator(sandbox);
    }
    munmap(sandbox->channel, sizeof *sandbox->channel);
    maps_deinit(&sandbox->own_maps);
}

static bool ask(struct sandbox *sandbox, uint8_t request, int descriptor)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&request, 1}, .msg_iovlen = 1};

    if (sandbox->socket < 0)
        return false;
    if (descriptor >= 0) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        *CMSG_FIRSTHDR(&message) = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof descriptor),
                                                    .cmsg_level = SOL_SOCKET,
                                                    .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), &descriptor, sizeof descriptor);
    }
    sendmsg(sandbox->socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
    return await_reply(sandbox, request == REQUEST_SEGMENT ? 1 : WAITS_WHILE_NO_THREAD_IS_STOPPED);
}

bool sandbox_ask(struct sandbox *sandbox, enum emulator_request request)
{
    return ask(sandbox, request, -1);
}

static bool starts_with(struct text text, const char *prefix)
{
    return text_take_prefix(&text, prefix);
}

/* /proc/PID/mem reaches a device's registers, and reading those can have effects. */
static bool may_be_device(struct text path)
{
    if (starts_with(path, "/dev/"))
        return !starts_with(path, "/dev/shm/") && !starts_with(path, "/dev/zero") &&
               !starts_with(path, "/dev/hugepages");
    return starts_with(path, "/sys/") || starts_with(path, "/proc/") ||
           starts_with(path, "/dmabuf") ||
           (starts_with(path, "anon_inode:") && !starts_with(path, "anon_inode:[io_uring]"));
}

static const void *own_clock_data(const struct sandbox *sandbox,
                                  const struct process_mapping *mapping)
{
    if (!starts_with(mapping->path, "[vvar"))
        return NULL;
    ARRAY_EACH(own, &sandbox->own_maps.mappings)
        if (text_equal(own->path, mapping->path) &&
            own->end - own->start == mapping->end - mapping->start)
            return (const void *)own->start;
    return NULL;
}

/* malloc's memory may grow between our reading of the mappings and the burst, and a trace that
 * ended there would slight the code that allocates. So the room that it grows into counts as
 * mapped: the gap after the heap, and the rest of one of glibc's arenas. */
static void allow_for_growth(struct memory_region *regions, const struct process_mapping *mappings,
                             size_t count)
{
    for (size_t i = 0; i + 1 < count; i++) {
        const struct process_mapping *used = &mappings[i], *next = used + 1;

        if (text_is(used->path, "[heap]"))
            regions[i].end = MIN(used->end + ARENA_SIZE, next->start);
        else if (used->writable && used->start % ARENA_SIZE == 0 && next->start == used->end &&
                 next->end == used->start + ARENA_SIZE && !used->path.size && !next->path.size)
            regions[i + 1].readable = regions[i + 1].writable = true;
    }
}

static void describe_regions(struct sandbox *sandbox, const struct process_memory *memory)
{
    struct emulator_channel *channel = sandbox->channel;
    const struct code_mapping *code = memory->code.items;
    size_t count = memory->maps.mappings.count;

    for (size_t i = 0; i < MIN(count, MAX_REGIONS); i++) {
        const struct process_mapping *mapping = &memory->maps.mappings.items[i];
        bool is_file = mapping->inode || text_is(mapping->path, "[vdso]");

        channel->regions[i] = (struct memory_region){
            .start = mapping->start,
            .end = mapping->end,
            .code_hash = mapping->executable ? code++->hash : 0,
            .own_copy = memory->shares_clock ? own_clock_data(sandbox, mapping) : NULL,
            .readable = (mapping->readable || mapping->writable || mapping->executable) &&
                        !may_be_device(mapping->path),
            .writable = mapping->writable,
            .shared = mapping->shared,
            .is_constant = is_file && !mapping->writable && !mapping->shared,
        };
    }
    channel->region_count = MIN(count, MAX_REGIONS);
    channel->code_hash = memory->code_hash;
    allow_for_growth(channel->regions, memory->maps.mappings.items, channel->region_count);
}

static bool set_source(struct sandbox *sandbox, pid_t tid, const struct process_memory *memory)
{
    int fd = procfs_open("%d/mem", tid);

    if (fd < 0)
        return false;
    if (sandbox->version != memory->version)
        describe_regions(sandbox, memory);
    bool is_set = ask(sandbox, REQUEST_SOURCE, fd);
    close(fd);
    sandbox->version = memory->version;
    sandbox->source_set = now();
    return is_set;
}

static void share_processor(struct sandbox *sandbox)
{
    int processor = sched_getcpu();
    cpu_set_t only;

    if (processor < 0 || processor >= CPU_SETSIZE ||
        sched_getaffinity(0, sizeof sandbox->allowed, &sandbox->allowed) != 0)
        return;
    CPU_ZERO(&only);
    CPU_SET(processor, &only);
    sched_setaffinity(0, sizeof only, &only);
    if (processor != sandbox->processor) {
        sandbox->channel->processor = sandbox->processor = processor;
        sandbox_ask(sandbox, REQUEST_MOVE);
    }
}

bool sandbox_begin(struct sandbox *sandbox, pid_t tid, const struct process_memory *memory)
{
    if (sandbox->socket < 0 && !start_emulator(sandbox))
        return false;
    share_processor(sandbox);
    /* After an exec, the old descriptor reads nothing even if the mappings are the same. */
    return (sandbox->version == memory->version && memory->read_at < sandbox->source_set &&
            now() - sandbox->source_set < SOURCE_LIFETIME) ||
           set_source(sandbox, tid, memory);
}

void sandbox_end(struct sandbox *sandbox)
{
    if (CPU_COUNT(&sandbox->allowed))
        sched_setaffinity(0, sizeof sandbox->allowed, &sandbox->allowed);
    CPU_ZERO(&sandbox->allowed);
}

int64_t sandbox_take_cpu_time(struct sandbox *sandbox)
{
    int64_t before = sandbox->cpu_time;

    if (sandbox->socket >= 0)
        sandbox->cpu_time = MAX(read_clock(sandbox->clock), before);
    return sandbox->cpu_time - before;
}
