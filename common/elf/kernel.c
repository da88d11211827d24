#include "common/elf/kernel.h"

#include "common/base/cursor.h"
#include "common/base/table.h"
#include "common/elf/module.h"
#include "common/perf_data/format.h"

/* What a call or jump to one of these symbols becomes. */
enum patch {
    PATCH_TO_NOP,
    PATCH_TO_RETURN,
    PATCH_TO_INDIRECT,
    PATCH_TO_LOW_REGISTER,
    PATCH_TO_HIGH_REGISTER
};

static const struct {
    const char *prefix;
    enum patch patch;
} patched_symbols[] = {
    {"__fentry__", PATCH_TO_NOP},
    {"__x86_return_thunk", PATCH_TO_RETURN},
    {"__x86_indirect_thunk_", PATCH_TO_LOW_REGISTER}, /* Of several prefixes, the last holds. */
    {"__x86_indirect_thunk_r1", PATCH_TO_HIGH_REGISTER},
    {"__x86_indirect_thunk_r8", PATCH_TO_HIGH_REGISTER},
    {"__x86_indirect_thunk_r9", PATCH_TO_HIGH_REGISTER},
    {"__SCT__", PATCH_TO_INDIRECT}, /* Static calls. */
};

struct patched {
    uint64_t key, value;
};

struct kernel_patches {
    struct table by_target;   /* To an enum patch. */
    struct table static_keys; /* From a nop or jump, which may be either, to where it jumps. */
};

bool elf_file_is_kernel(const struct elf_file *file)
{
    return file->header->e_type != ET_REL && elf_file_section(file, ".init.text") &&
           elf_file_section(file, ".init.data");
}

/* Unlike binary_symbols, this meets labels, data and undefined symbols too. */
static struct elf_symbols walk_symbols(struct binary *binary)
{
    bool stripped = !elf_file_section_of_type(&binary->file, SHT_SYMTAB);

    return elf_file_symbols(stripped ? binary_debug_file(binary) : &binary->file, SHT_SYMTAB);
}

uint64_t kernel_base(struct binary *binary, const char *recorded_path)
{
    struct text symbol = text_of(recorded_path);

    if (binary->kind == BINARY_MODULE)
        return MODULE_BASE;
    if (!text_take_prefix(&symbol, KERNEL_PATH))
        symbol = text_of("_text");
    if (!symbol.size)
        return 0;
    for (struct elf_symbols walk = walk_symbols(binary); elf_next_symbol(&walk);)
        if (text_is(symbol, walk.name))
            return walk.symbol->st_value;
    fail("%s: it has no symbol %s, from which the recording counts; give the unstripped vmlinux",
         binary->path, symbol.data);
}

static struct text module_name(const char *path)
{
    const char *name = basename(path) + (path[0] == '[');

    return (struct text){name, strcspn(name, ".]")};
}

bool kernel_has_name(const struct binary *binary, const char *recorded_path)
{
    if (strncmp(recorded_path, KERNEL_PATH, strlen(KERNEL_PATH)) == 0)
        return binary->kind == BINARY_KERNEL;
    if (binary->kind != BINARY_MODULE || (recorded_path[0] != '[' && !strstr(recorded_path, ".ko")))
        return false;
    struct text own = module_name(binary->path), recorded = module_name(recorded_path);
    /* The kernel spells each dash as an underscore. */
    for (size_t i = 0; i < own.size && own.size == recorded.size; i++)
        if (own.data[i] != recorded.data[i] && (own.data[i] != '-' || recorded.data[i] != '_'))
            return false;
    return own.size == recorded.size;
}

static void note(struct table *table, uint64_t key, uint64_t value)
{
    ((struct patched *)table_insert(table, &key))->value = value;
}

/* An entry is the distances to the code and to the target, each from itself, and then the key. */
static void read_static_keys(struct binary *binary, uint64_t start, uint64_t size)
{
    enum { ENTRY_SIZE = 16 };
    struct text bytes = binary_data_at(binary, start);
    struct cursor entries = cursor_over(binary->path, bytes.data, MIN(bytes.size, size));

    for (uint64_t at = start; cursor_left(&entries) >= ENTRY_SIZE; at += ENTRY_SIZE) {
        int64_t code = (int32_t)cursor_u32(&entries, "a static key's code");
        int64_t target = (int32_t)cursor_u32(&entries, "a static key's target");

        cursor_u64(&entries, "a static key");
        note(&binary->patches->static_keys, at + (uint64_t)code, at + 4 + (uint64_t)target);
    }
}

static void kernel_patches_free(void *data)
{
    struct kernel_patches *patches = data;

    table_deinit(&patches->by_target);
    table_deinit(&patches->static_keys);
}

static void read_patches(struct binary *binary)
{
    Elf_Scn *section = elf_file_section(&binary->file, "__jump_table");
    uint64_t start = 0, stop = 0;

    binary->patches = binary_attach(binary, sizeof *binary->patches, kernel_patches_free);
    *binary->patches = (struct kernel_patches){TABLE_OF(struct patched), TABLE_OF(struct patched)};
    for (struct elf_symbols walk = walk_symbols(binary); elf_next_symbol(&walk);) {
        if (walk.name[0] != '_')
            continue;
        start = strcmp(walk.name, "__start___jump_table") == 0 ? walk.symbol->st_value : start;
        stop = strcmp(walk.name, "__stop___jump_table") == 0 ? walk.symbol->st_value : stop;
        for (size_t i = 0; i < COUNT_OF(patched_symbols); i++)
            if (!strncmp(walk.name, patched_symbols[i].prefix, strlen(patched_symbols[i].prefix)))
                note(&binary->patches->by_target, walk.symbol->st_value, patched_symbols[i].patch);
    }
    if (section) {
        start = elf_file_section_header(&binary->file, section)->sh_addr;
        stop = start + elf_file_section_header(&binary->file, section)->sh_size;
    }
    read_static_keys(binary, start, stop - start);
}

static enum instruction_kind patched_kind(enum instruction_kind kind, enum patch patch)
{
    if (patch == PATCH_TO_NOP)
        return INSTRUCTION_NOP;
    if (kind == INSTRUCTION_CALL)
        return INSTRUCTION_INDIRECT_CALL;
    return patch == PATCH_TO_RETURN ? INSTRUCTION_RETURN : INSTRUCTION_INDIRECT_JUMP;
}

/* Without retpolines, a call to a thunk becomes `call *%reg`. A call through pv_ops becomes direct.
 */
static uint8_t patched_call_size(const struct binary *binary, const struct instruction *call,
                                 const struct patched *patch)
{
    enum { DIRECT_SIZE = 5 };
    struct text code = binary_code_at(binary, call->address);

    if (patch && patch->value >= PATCH_TO_LOW_REGISTER)
        return patch->value == PATCH_TO_LOW_REGISTER ? 2 : 3;
    if (binary->processor == &processor_x86_64 &&
        (text_take_prefix(&code, "\xff\x15") || text_take_prefix(&code, "\xff\x14\x25")))
        return DIRECT_SIZE;
    return call->size;
}

uint8_t kernel_allow_for_patches(struct binary *binary, struct instruction *instruction)
{
    enum instruction_kind kind = instruction->kind;
    const struct patched *found = NULL;

    if (!binary->patches)
        read_patches(binary);
    if ((kind == INSTRUCTION_NOP || kind == INSTRUCTION_JUMP) &&
        (found = table_find(&binary->patches->static_keys, &instruction->address))) {
        instruction->kind = INSTRUCTION_CONDITIONAL;
        instruction->target = found->value;
    } else if ((kind == INSTRUCTION_CALL || kind == INSTRUCTION_JUMP) &&
               (found = table_find(&binary->patches->by_target, &instruction->target))) {
        instruction->kind = patched_kind(kind, found->value);
        instruction->target = 0;
    }
    return instruction->kind == INSTRUCTION_INDIRECT_CALL
               ? MIN(instruction->size, patched_call_size(binary, instruction, found))
               : instruction->size;
}
