/* Turns any of the programs into a libFuzzer target, when linked with --wrap=main,--wrap=elf_begin.
 *
 * FUZZ_ARGUMENTS   its arguments, separated by spaces; @ stands for a file that holds the input,
 *                  and | for a pipe that does
 * FUZZ_TEMPLATE    an ELF file: @ is then a copy of it, with the input in place of...
 * FUZZ_SECTION     ...the section of this name
 *
 * Refusing the input is fine. Crashing, hanging, or leaking after a success is not.
 */
#include "common/base/array.h"
#include "common/base/input.h"
#include "common/base/output.h"

#include <fcntl.h>
#include <gelf.h>
#include <getopt.h>
#include <sanitizer/allocator_interface.h>
#include <setjmp.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_ARGUMENTS = 16,
    MAX_ALLOCATIONS = 1 << 22,
    PIPE_CAPACITY = 65536,
    /* Clear of libFuzzer's own. */
    FILE_FD = 100,
    PIPE_FD = 101,
};

int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*test)(const uint8_t *, size_t));
int __real_main(int argc, char **argv);
Elf *__real_elf_begin(int fd, Elf_Cmd command, Elf *parent);

static struct {
    char *words[MAX_ARGUMENTS];
    int count;
    bool piped;
    struct input template;
    size_t section_header; /* Its offset in the template; 0 without one. */
} target;

static jmp_buf refusal;
static __thread bool running;
static const volatile void *allocations[MAX_ALLOCATIONS];
static size_t allocation_count;

void exit_failed(int status)
{
    if (!running)
        _exit(status);
    longjmp(refusal, 1);
}

/* A mapping would outlive a refusal, and hide overruns from the sanitizer. */
Elf *__wrap_elf_begin(int fd, Elf_Cmd command, Elf *parent)
{
    Elf *elf = __real_elf_begin(fd, command == ELF_C_READ_MMAP ? ELF_C_READ : command, parent);

    elf_cntl(elf, ELF_C_FDREAD);
    return elf;
}

static void note_allocation(const volatile void *pointer, size_t size)
{
    (void)size;
    if (running && allocation_count < MAX_ALLOCATIONS)
        allocations[allocation_count++] = pointer;
}

static void note_nothing(const volatile void *pointer)
{
    (void)pointer;
}

/* A program that refuses its input leaves its memory and files to the system. */
static void clean_up_after_refusal(int first_fd)
{
    for (size_t i = 0; i < allocation_count; i++)
        if (__sanitizer_get_ownership(allocations[i]))
            free((void *)allocations[i]);
    close_range((unsigned)first_fd, FILE_FD - 1, 0);
}

static void move_fd(int fd, int number)
{
    if (fd < 0 || dup2(fd, number) < 0)
        fail_errno("descriptor %d", number);
    close(fd);
}

static void fill_pipe(struct text bytes)
{
    int ends[2];

    if (pipe(ends) != 0)
        fail_errno("pipe");
    write_all(ends[1], (struct text){bytes.data, MIN(bytes.size, PIPE_CAPACITY)}, "the pipe");
    close(ends[1]);
    move_fd(ends[0], PIPE_FD);
}

static void fill_file(struct text bytes)
{
    move_fd(memfd_create("input", 0), FILE_FD);
    if (target.section_header) {
        struct buffer *copy = &target.template.buffer;
        Elf64_Shdr header;

        memcpy(&header, copy->data + target.section_header, sizeof header);
        header.sh_offset = copy->size;
        header.sh_size = bytes.size;
        memcpy(copy->data + target.section_header, &header, sizeof header);
        write_all(FILE_FD, buffer_text(copy), "the input");
    }
    write_all(FILE_FD, bytes, "the input");
}

static int test(const uint8_t *data, size_t size)
{
    char *words[MAX_ARGUMENTS];

    (target.piped ? fill_pipe : fill_file)((struct text){(const char *)data, size});
    int first_fd = open("/dev/null", O_RDONLY);
    close(first_fd);
    memcpy((void *)words, (void *)target.words, sizeof words);
    optind = 0;
    running = true;
    if (setjmp(refusal)) {
        running = false;
        clean_up_after_refusal(first_fd);
    } else {
        __real_main(target.count, words);
        running = false;
    }
    /* These pointers would hide leaks. */
    memset((void *)allocations, 0, allocation_count * sizeof *allocations);
    allocation_count = 0;
    return 0;
}

static const char *setting(const char *name)
{
    const char *value = getenv(name);

    if (!value)
        fail("%s is not set; use tests/fuzz/run", name);
    return value;
}

static void read_arguments(char *program)
{
    struct text rest = text_of(setting("FUZZ_ARGUMENTS")), word;

    target.words[target.count++] = program;
    while (text_take_word(&rest, &word) && target.count < MAX_ARGUMENTS - 1) {
        target.piped |= text_is(word, "|");
        target.words[target.count++] =
            text_is(word, "@") || text_is(word, "|")
                ? xasprintf("/dev/fd/%d", word.data[0] == '@' ? FILE_FD : PIPE_FD)
                : xstrndup(word.data, word.size);
    }
}

static void read_template(const char *path, const char *name)
{
    GElf_Ehdr file;
    GElf_Shdr header;

    input_open(&target.template, path);
    struct text bytes = input_peek_all(&target.template);
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(target.template.buffer.data, bytes.size);
    if (!gelf_getehdr(elf, &file))
        fail("%s: %s", path, elf_errmsg(-1));
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            strcmp(elf_strptr(elf, file.e_shstrndx, header.sh_name), name) == 0)
            target.section_header = file.e_shoff + elf_ndxscn(section) * file.e_shentsize;
    if (!target.section_header)
        fail("%s: there is no section %s", path, name);
    elf_end(elf);
}

int __wrap_main(int argc, char **argv)
{
    read_arguments(argv[0]);
    if (getenv("FUZZ_SECTION"))
        read_template(setting("FUZZ_TEMPLATE"), setting("FUZZ_SECTION"));
    __sanitizer_install_malloc_and_free_hooks(note_allocation, note_nothing);
    return LLVMFuzzerRunDriver(&argc, &argv, test);
}
