#include "common/perf_data/writer.h"

#include "common/base/hash.h"

#include <linux/perf_event.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HOST_MACHINE = -1, WRITE_SIZE = 256 * 1024 };

struct written_header {
    char magic[8];
    uint64_t size, event_size;
    struct perf_section events, data, unused;
    uint64_t features[4];
    struct {
        uint8_t attr[PERF_ATTR_SIZE_VER5];
        struct perf_section ids;
    } event;
};

struct listed_build_id {
    uint64_t key; /* A hash of its path and build-id. */
};

/* perf's header section of that name. */
struct arch_section {
    uint32_t size;
    char name[12];
};

static struct arch_section describe_arch(const struct perf_writer *writer)
{
    struct arch_section arch = {.size = sizeof arch.name};

    strncpy(arch.name, writer->machine, sizeof arch.name - 1);
    return arch;
}

static struct perf_event_attr describe_event(bool with_stacks)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_HARDWARE,
        .size = PERF_ATTR_SIZE_VER5,
        /* Not "branches": with a period of 1, perf takes that for Intel BTS. */
        .config = PERF_COUNT_HW_CPU_CYCLES,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                       PERF_SAMPLE_BRANCH_STACK | (with_stacks ? PERF_SAMPLE_CALLCHAIN : 0),
        .branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .mmap = 1,
        .mmap2 = 1,
        .build_id = 1,
        .comm = 1,
        .sample_id_all = 1,
    };
}

static void add_header(struct perf_writer *writer)
{
    struct perf_event_attr attr = describe_event(writer->with_stacks);
    struct written_header header = {
        .size = offsetof(struct written_header, event),
        .event_size = sizeof header.event,
        .events = {offsetof(struct written_header, event), sizeof header.event},
        .data = {sizeof header, writer->data_size},
        .features = {1 << FEATURE_BUILD_ID | 1 << FEATURE_ARCH | 1 << FEATURE_BRANCH_STACK},
    };

    memcpy(header.magic, PERF_DATA_MAGIC, sizeof header.magic);
    memcpy(header.event.attr, &attr, sizeof header.event.attr);
    buffer_add(&writer->output.buffer, &header, sizeof header);
}

/* Returns where the record starts, for end_record. */
static size_t begin_record(struct buffer *buffer, uint32_t type, uint16_t misc)
{
    struct perf_event_header header = {type, misc, 0};

    buffer_add(buffer, &header, sizeof header);
    return buffer->size - sizeof header;
}

static uint16_t end_record(struct buffer *buffer, size_t start)
{
    uint16_t size = (uint16_t)(buffer->size - start);

    memcpy(buffer->data + start + offsetof(struct perf_event_header, size), &size, sizeof size);
    return size;
}

static void end_data_record(struct perf_writer *writer, size_t start)
{
    writer->data_size += end_record(&writer->output.buffer, start);
}

/* In a pipe, the event and the header sections are records. */
static void add_pipe_header(struct perf_writer *writer)
{
    struct perf_event_attr attr = describe_event(writer->with_stacks);
    struct arch_section arch = describe_arch(writer);
    struct buffer *buffer = &writer->output.buffer;

    buffer_add_string(buffer, PERF_DATA_MAGIC);
    buffer_add_u64(buffer, buffer->size + sizeof(uint64_t));
    size_t start = begin_record(buffer, TOOL_RECORD_ATTR, 0);
    /* perf 6.1 copies its own struct whole, whatever size this one states. */
    attr.size = sizeof attr;
    buffer_add(buffer, &attr, sizeof attr);
    end_record(buffer, start);
    start = begin_record(buffer, TOOL_RECORD_FEATURE, 0);
    buffer_add_u64(buffer, FEATURE_ARCH);
    buffer_add(buffer, &arch, sizeof arch);
    end_record(buffer, start);
}

void perf_writer_open(struct perf_writer *writer, const char *path, const char *machine,
                      bool with_stacks)
{
    struct stat status;

    *writer = (struct perf_writer){.machine = machine,
                                   .with_stacks = with_stacks,
                                   .to_pipe = strcmp(path, "-") == 0,
                                   .listed = TABLE_OF(struct listed_build_id)};
    if (writer->to_pipe && isatty(STDOUT_FILENO))
        fail("perf.data is not for a terminal; send it to a pipe, or give -o a file");
    /* Asked first, since opening a named pipe would wait for a reader. */
    if (!writer->to_pipe && stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        fail("%s is a pipe; use -o - and send standard output there", path);
    output_open(&writer->output, path);
    if (writer->to_pipe) {
        add_pipe_header(writer);
        return;
    }
    if (!writer->output.destination && strcmp(path, "/dev/null") != 0)
        fail("%s: perf.data must be a regular file; give -o one, or use -o -", path);
    add_header(writer);
    output_flush(&writer->output);
}

/* With at least one NUL, up to a multiple of 8 bytes. */
static void add_padded(struct buffer *buffer, struct text text)
{
    text.size = MIN(text.size, PATH_MAX - 1);
    buffer_add_text(buffer, text);
    buffer_add(buffer, &(uint64_t){0}, 8 - text.size % 8);
}

void perf_writer_add_name(struct perf_writer *writer, struct sample_id id, const char *name)
{
    struct buffer *buffer = &writer->output.buffer;
    size_t start = begin_record(buffer, PERF_RECORD_COMM, 0);

    buffer_add_u32(buffer, id.pid);
    buffer_add_u32(buffer, id.tid);
    add_padded(buffer, text_of(name));
    buffer_add(buffer, &id, sizeof id);
    end_data_record(writer, start);
}

static void list_build_id(struct perf_writer *writer, struct text path,
                          struct raw_build_id build_id)
{
    uint64_t hash =
        hash_word(hash_bytes(path.data, path.size), hash_bytes(&build_id, sizeof build_id));
    struct buffer *buffer = &writer->build_ids;

    if (writer->to_pipe || table_find(&writer->listed, &hash))
        return;
    table_insert(&writer->listed, &hash);
    size_t start = begin_record(buffer, 0, PERF_RECORD_MISC_USER | MISC_BUILD_ID_SIZE);
    buffer_add_u32(buffer, (uint32_t)HOST_MACHINE);
    buffer_add(buffer, build_id.bytes, sizeof build_id.bytes);
    buffer_add_u32(buffer, build_id.size);
    add_padded(buffer, path);
    end_record(buffer, start);
}

void perf_writer_add_mapping(struct perf_writer *writer, struct sample_id id,
                             const struct process_mapping *mapping, struct raw_build_id build_id)
{
    struct buffer *buffer = &writer->output.buffer;
    size_t start = begin_record(buffer, PERF_RECORD_MMAP2,
                                PERF_RECORD_MISC_USER | (build_id.size ? MISC_MMAP_BUILD_ID : 0));

    buffer_add_u32(buffer, id.pid);
    buffer_add_u32(buffer, id.tid);
    buffer_add_u64(buffer, mapping->start);
    buffer_add_u64(buffer, mapping->end - mapping->start);
    buffer_add_u64(buffer, mapping->offset);
    if (build_id.size) {
        buffer_add_u32(buffer, build_id.size);
        buffer_add(buffer, build_id.bytes, sizeof build_id.bytes);
        list_build_id(writer, mapping->path, build_id);
    } else {
        buffer_add_u32(buffer, (uint32_t)mapping->major);
        buffer_add_u32(buffer, (uint32_t)mapping->minor);
        buffer_add_u64(buffer, mapping->inode);
        buffer_add_u64(buffer, 0);
    }
    buffer_add_u32(buffer, PROT_EXEC | (mapping->readable ? PROT_READ : 0) |
                               (mapping->writable ? PROT_WRITE : 0));
    buffer_add_u32(buffer, mapping->shared ? MAP_SHARED : MAP_PRIVATE);
    add_padded(buffer, mapping->path.size ? mapping->path : text_of("//anon"));
    buffer_add(buffer, &id, sizeof id);
    end_data_record(writer, start);
}

void perf_writer_add_sample(struct perf_writer *writer, struct sample_id id,
                            const struct branch_sample *sample)
{
    struct buffer *buffer = &writer->output.buffer;
    size_t start = begin_record(buffer, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
    uint64_t words[7 + MAX_SAMPLE_CALLERS + 3 * BRANCHES_PER_SAMPLE], *next = words;
    uint64_t ip = sample->branches[0].to;

    *next++ = ip;
    *next++ = (uint64_t)id.tid << 32 | id.pid;
    *next++ = id.time;
    if (writer->with_stacks) {
        /* Read once, since it may lie in memory that another process can write. */
        size_t callers = *(const volatile uint32_t *)&sample->caller_count;

        callers = MIN(callers, MAX_SAMPLE_CALLERS);
        *next++ = callers + 2;
        *next++ = PERF_CONTEXT_USER;
        *next++ = ip;
        next = mempcpy(next, sample->callers, callers * sizeof *next);
    }
    *next++ = BRANCHES_PER_SAMPLE;
    for (int i = 0; i < BRANCHES_PER_SAMPLE; i++) {
        *next++ = sample->branches[i].from;
        *next++ = sample->branches[i].to;
        *next++ = 0; /* Neither predicted nor mispredicted: that is not known. */
    }
    buffer_add(buffer, words, (size_t)(next - words) * sizeof *words);
    end_data_record(writer, start);
    writer->samples++;
}

void perf_writer_end_round(struct perf_writer *writer)
{
    end_data_record(writer, begin_record(&writer->output.buffer, TOOL_RECORD_FINISHED_ROUND, 0));
}

static bool has_room(int fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, 0) > 0;
}

bool perf_writer_drain(struct perf_writer *writer)
{
    struct buffer *buffer = &writer->output.buffer;
    /* A pipe that has room at all has room for this much. */
    size_t most = writer->to_pipe ? PIPE_BUF : SIZE_MAX, done = 0;
    ssize_t written = 1;

    if (!writer->to_pipe && buffer->size < WRITE_SIZE)
        return true;
    while (done < buffer->size && written > 0 && has_room(writer->output.fd)) {
        written = write(writer->output.fd, buffer->data + done, MIN(buffer->size - done, most));
        done += (size_t)MAX(written, 0);
    }
    buffer->size -= done;
    if (done)
        memmove(buffer->data, buffer->data + done, buffer->size);
    return written > 0;
}

static void add_features(struct perf_writer *writer)
{
    struct arch_section arch = describe_arch(writer);
    struct perf_section sections[] = {{.size = writer->build_ids.size}, {.size = sizeof arch}, {0}};
    uint64_t offset = sizeof(struct written_header) + writer->data_size + sizeof sections;

    for (size_t i = 0; i < COUNT_OF(sections); offset += sections[i++].size)
        sections[i].offset = offset;
    buffer_add(&writer->output.buffer, sections, sizeof sections);
    buffer_add_text(&writer->output.buffer, buffer_text(&writer->build_ids));
    buffer_add(&writer->output.buffer, &arch, sizeof arch);
}

static void finish_file(struct perf_writer *writer)
{
    /* Readers take a file without any record for one that was never finished. */
    perf_writer_end_round(writer);
    add_features(writer);
    output_flush(&writer->output);
    if (lseek(writer->output.fd, 0, SEEK_SET) != 0)
        fail_errno("%s: cannot go back to write the header", writer->output.name);
    add_header(writer);
}

static void release(struct perf_writer *writer)
{
    table_deinit(&writer->listed);
    buffer_deinit(&writer->build_ids);
}

void perf_writer_close(struct perf_writer *writer)
{
    if (!writer->to_pipe)
        finish_file(writer);
    output_close(&writer->output);
    release(writer);
}

void perf_writer_abandon(struct perf_writer *writer)
{
    output_abandon(&writer->output);
    release(writer);
}
