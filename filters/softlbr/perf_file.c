#include "filters/softlbr/perf_file.h"

#include "common/base/hash.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HOST_MACHINE = -1, MAX_CHAIN = 127, WRITE_SIZE = 256 * 1024 };

struct file_header {
    char magic[8];
    uint64_t size, event_size;
    struct perf_section events, data, unused;
    uint64_t features[4];
    struct event {
        uint8_t attr[PERF_ATTR_SIZE_VER5];
        struct perf_section ids;
    } event;
};

struct listed_file {
    uint64_t key; /* A hash of its path and build-id. */
};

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

static void add_header(struct perf_file *file)
{
    struct perf_event_attr attr = describe_event(file->with_stacks);
    struct file_header header = {
        .size = offsetof(struct file_header, event),
        .event_size = sizeof header.event,
        .events = {offsetof(struct file_header, event), sizeof header.event},
        .data = {sizeof header, file->data_size},
        .features = {1 << FEATURE_BUILD_ID | 1 << FEATURE_ARCH | 1 << FEATURE_BRANCH_STACK},
    };

    memcpy(header.magic, PERF_DATA_MAGIC, sizeof header.magic);
    memcpy(header.event.attr, &attr, sizeof header.event.attr);
    buffer_add(&file->output.buffer, &header, sizeof header);
}

void perf_file_open(struct perf_file *file, const char *path, bool with_stacks)
{
    struct stat status;

    /* Asked first, since opening a named pipe would wait for a reader. */
    if (strcmp(path, "-") == 0 || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode)))
        fail("%s: perf.data cannot be written to a pipe; give -o a file", path);
    *file = (struct perf_file){.with_stacks = with_stacks, .listed = TABLE_OF(struct listed_file)};
    output_open(&file->output, path);
    if (!file->output.temporary && strcmp(path, "/dev/null") != 0)
        fail("%s: perf.data must be a regular file; give -o one", path);
    add_header(file);
    output_flush(&file->output);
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

static void end_data_record(struct perf_file *file, size_t start)
{
    file->data_size += end_record(&file->output.buffer, start);
}

/* With at least one NUL, up to a multiple of 8 bytes. */
static void add_padded(struct buffer *buffer, struct text text)
{
    text.size = MIN(text.size, PATH_MAX - 1);
    buffer_add_text(buffer, text);
    buffer_add(buffer, &(uint64_t){0}, 8 - text.size % 8);
}

void perf_file_add_name(struct perf_file *file, struct origin origin, const char *name)
{
    struct buffer *buffer = &file->output.buffer;
    size_t start = begin_record(buffer, PERF_RECORD_COMM, 0);

    buffer_add_u32(buffer, origin.pid);
    buffer_add_u32(buffer, origin.tid);
    add_padded(buffer, text_of(name));
    buffer_add(buffer, &origin, sizeof origin);
    end_data_record(file, start);
}

static void list_build_id(struct perf_file *file, struct text path, struct build_id id)
{
    uint64_t hash = hash_word(hash_bytes(path.data, path.size), hash_bytes(&id, sizeof id));
    struct buffer *buffer = &file->build_ids;

    if (table_find(&file->listed, &hash))
        return;
    table_insert(&file->listed, &hash);
    size_t start = begin_record(buffer, 0, PERF_RECORD_MISC_USER | MISC_BUILD_ID_SIZE);
    buffer_add_u32(buffer, (uint32_t)HOST_MACHINE);
    buffer_add(buffer, id.bytes, sizeof id.bytes);
    buffer_add_u32(buffer, id.size);
    add_padded(buffer, path);
    end_record(buffer, start);
}

void perf_file_add_mapping(struct perf_file *file, struct origin origin,
                           const struct mapping *mapping, struct build_id id)
{
    struct buffer *buffer = &file->output.buffer;
    size_t start = begin_record(buffer, PERF_RECORD_MMAP2,
                                PERF_RECORD_MISC_USER | (id.size ? MISC_MMAP_BUILD_ID : 0));

    buffer_add_u32(buffer, origin.pid);
    buffer_add_u32(buffer, origin.tid);
    buffer_add_u64(buffer, mapping->start);
    buffer_add_u64(buffer, mapping->end - mapping->start);
    buffer_add_u64(buffer, mapping->offset);
    if (id.size) {
        buffer_add_u32(buffer, id.size);
        buffer_add(buffer, id.bytes, sizeof id.bytes);
        list_build_id(file, mapping->path, id);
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
    buffer_add(buffer, &origin, sizeof origin);
    end_data_record(file, start);
}

void perf_file_add_sample(struct perf_file *file, struct origin origin,
                          const struct branch branches[BRANCHES_PER_SAMPLE],
                          const struct stack *stack)
{
    struct buffer *buffer = &file->output.buffer;
    size_t start = begin_record(buffer, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
    uint64_t ip = branches[BRANCHES_PER_SAMPLE - 1].to;
    uint64_t words[6 + MAX_CHAIN + 3 * BRANCHES_PER_SAMPLE], *next = words;

    *next++ = ip;
    *next++ = (uint64_t)origin.tid << 32 | origin.pid;
    *next++ = origin.time;
    if (file->with_stacks) {
        size_t callers = MIN(stack->frames.count, MAX_CHAIN - 1);

        *next++ = callers + 2;
        *next++ = PERF_CONTEXT_USER;
        *next++ = ip;
        for (size_t i = 1; i <= callers; i++)
            *next++ = stack->frames.items[stack->frames.count - i].return_address;
    }
    *next++ = BRANCHES_PER_SAMPLE;
    for (int i = BRANCHES_PER_SAMPLE - 1; i >= 0; i--) {
        *next++ = branches[i].from;
        *next++ = branches[i].to;
        *next++ = 0; /* Neither predicted nor mispredicted: that is not known. */
    }
    buffer_add(buffer, words, (size_t)(next - words) * sizeof *words);
    end_data_record(file, start);
    file->samples++;
}

void perf_file_end_round(struct perf_file *file)
{
    struct buffer *buffer = &file->output.buffer;

    end_data_record(file, begin_record(buffer, TOOL_RECORD_FINISHED_ROUND, 0));
    if (buffer->size < WRITE_SIZE)
        return;
    ssize_t written = write(file->output.fd, buffer->data, buffer->size);
    if (written <= 0) {
        file->stuck = true;
        return;
    }
    buffer->size -= (size_t)written;
    memmove(buffer->data, buffer->data + written, buffer->size);
}

static void add_features(struct perf_file *file)
{
    static const struct {
        uint32_t size;
        char name[12];
    } arch = {sizeof arch.name, "x86_64"};
    struct perf_section sections[] = {{.size = file->build_ids.size}, {.size = sizeof arch}, {0}};
    uint64_t offset = sizeof(struct file_header) + file->data_size + sizeof sections;

    for (size_t i = 0; i < COUNT_OF(sections); offset += sections[i++].size)
        sections[i].offset = offset;
    buffer_add(&file->output.buffer, sections, sizeof sections);
    buffer_add_text(&file->output.buffer, buffer_text(&file->build_ids));
    buffer_add(&file->output.buffer, &arch, sizeof arch);
}

void perf_file_close(struct perf_file *file)
{
    /* Readers take a file without any record for one that was never finished. */
    perf_file_end_round(file);
    add_features(file);
    output_flush(&file->output);
    if (lseek(file->output.fd, 0, SEEK_SET) != 0)
        fail_errno("%s: cannot go back to write the header", file->output.name);
    add_header(file);
    output_close(&file->output);
    table_deinit(&file->listed);
    buffer_deinit(&file->build_ids);
}
