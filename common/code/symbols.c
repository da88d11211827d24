#include "common/code/symbols.h"

#include "common/dwarf/dwarf_file.h"
#include "common/dwarf/units.h"

/* Among aliases, the least rank names the function. */
enum symbol_rank { RANK_GLOBAL, RANK_WEAK, RANK_LOCAL, RANK_DWARF, RANK_LABEL };

struct symbol_candidate {
    struct symbol symbol;
    uint64_t limit; /* How far it may reach if it has no size. */
    enum symbol_rank rank;
};

struct symbol_reader {
    struct binary *binary;
    ARRAY(struct symbol_candidate) candidates;
    uint32_t file;
    bool in_source_file, has_static_functions, flow_sensitive;
};

static enum symbol_rank rank_of(const Elf64_Sym *symbol)
{
    if (ELF64_ST_TYPE(symbol->st_info) == STT_NOTYPE && !symbol->st_size)
        return RANK_LABEL;
    if (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL)
        return RANK_LOCAL;
    return ELF64_ST_BIND(symbol->st_info) == STB_WEAK ? RANK_WEAK : RANK_GLOBAL;
}

static void add_if_code(struct symbol_reader *reader, const struct elf_file *file,
                        const Elf64_Sym *symbol, const char *name)
{
    /* AArch64 marks runs of code and data with $x and $d. */
    if (!name[0] || (name[0] == '$' && rank_of(symbol) == RANK_LABEL))
        return;

    Elf_Scn *section =
        symbol->st_shndx < SHN_LORESERVE ? elf_getscn(file->elf, symbol->st_shndx) : NULL;

    if (!section || symbol->st_shndx == SHN_UNDEF)
        return;

    const Elf64_Shdr *header = elf_file_section_header(file, section);
    size_t room = binary_code_at(reader->binary, symbol->st_value).size;
    uint64_t passed = symbol->st_value - header->sh_addr;
    bool local = ELF64_ST_BIND(symbol->st_info) == STB_LOCAL;
    bool is_static = local && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
                     ELF64_ST_VISIBILITY(symbol->st_other) == STV_DEFAULT && reader->in_source_file;

    /* mold names the linker's stubs. */
    if (!(header->sh_flags & SHF_EXECINSTR) || passed >= header->sh_size || !room ||
        (local && strstr(name, "$plt")))
        return;
    array_push(&reader->candidates,
               (struct symbol_candidate){
                   .symbol = {name, symbol->st_value, symbol->st_size, local ? reader->file : 0,
                              is_static},
                   .limit = symbol->st_value + MIN(room, header->sh_size - passed),
                   .rank = rank_of(symbol),
               });
    /* A link that discards local symbols still keeps the hidden ones, which it made local. */
    reader->has_static_functions |= is_static;
}

static bool read_section(struct symbol_reader *reader, const struct elf_file *file, uint32_t type)
{
    if (!elf_file_section_of_type(file, type))
        return false;
    for (struct elf_symbols walk = elf_file_symbols(file, type); elf_next_symbol(&walk);) {
        const char *name = walk.name;

        switch (ELF64_ST_TYPE(walk.symbol->st_info)) {
        case STT_FILE:
            reader->file++;
            reader->in_source_file = name[0] != '\0';
            break;
        case STT_OBJECT:
            reader->flow_sensitive |= strcmp(name, "__llvm_fs_discriminator__") == 0;
            break;
        case STT_FUNC:
        case STT_GNU_IFUNC:
        case STT_NOTYPE:
            add_if_code(reader, file, walk.symbol, name);
            break;
        default:
            break;
        }
    }
    return true;
}

/* Stands in for the symbols of a function: its first range is the body, and the rest are parts. */
static void add_subprogram(struct symbol_reader *reader, Dwarf_Die *die)
{
    const char *name = die_name(die);
    struct die_ranges ranges = die_ranges(reader->binary, die);

    reader->file++;
    for (bool first = true; name && die_next_range(&ranges); first = false) {
        size_t room = binary_code_at(reader->binary, ranges.start).size;

        array_push(
            &reader->candidates,
            (struct symbol_candidate){
                .symbol = {name, ranges.start, ranges.end - ranges.start, reader->file, false},
                .limit = ranges.start + room,
                .rank = RANK_DWARF,
            });
        if (first) {
            char *part = xasprintf("%s.cold", name);

            name = arena_copy(&reader->binary->arena, part, strlen(part));
            free(part);
        }
    }
}

static void read_subprograms(struct symbol_reader *reader)
{
    for (size_t i = 0; i < binary_unit_count(reader->binary); i++) {
        struct unit *unit = binary_unit(reader->binary, i);

        unit_find_all_subprograms(unit);
        ARRAY_EACH(die, &unit->subprograms)
            add_subprogram(reader, die);
    }
}

static int compare_candidates(const void *left, const void *right)
{
    const struct symbol_candidate *a = left, *b = right;

    if (a->symbol.address != b->symbol.address)
        return COMPARE(a->symbol.address, b->symbol.address);
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : strcmp(a->symbol.name, b->symbol.name);
}

/* Labels inside a function must not cut it in two. */
static void drop_inner_labels(struct symbol_reader *reader)
{
    uint64_t covered = 0;
    size_t kept = 0;

    ARRAY_EACH(candidate, &reader->candidates) {
        if (candidate->rank == RANK_LABEL && candidate->symbol.address < covered)
            continue;
        covered = MAX(covered, candidate->symbol.address + candidate->symbol.size);
        reader->candidates.items[kept++] = *candidate;
    }
    reader->candidates.count = kept;
}

static void fix_sizes(const struct symbol_reader *reader, struct symbol_table *table)
{
    const struct symbol_candidate *items = reader->candidates.items;
    size_t count = reader->candidates.count;

    array_reserve(&table->symbols, count);
    for (size_t first = 0, next = 0; first < count; first = next) {
        uint64_t address = items[first].symbol.address, limit = items[first].limit, size = 0;

        for (; next < count && items[next].symbol.address == address; next++)
            size = MAX(size, items[next].symbol.size);
        if (next < count)
            limit = MIN(limit, items[next].symbol.address);
        for (size_t i = first; i < next; i++) {
            if (i > first && items[i].rank == RANK_DWARF &&
                strcmp(items[i].symbol.name, items[first].symbol.name) == 0)
                continue;
            array_push(&table->symbols, items[i].symbol);
            array_last(&table->symbols).size = size ? MIN(size, limit - address) : limit - address;
        }
    }
}

void read_symbols(struct binary *binary, struct symbol_table *table)
{
    struct symbol_reader reader = {.binary = binary, .file = 1};

    if (!read_section(&reader, binary_debug_file(binary), SHT_SYMTAB) &&
        !read_section(&reader, &binary->file, SHT_SYMTAB))
        read_section(&reader, &binary->file, SHT_DYNSYM);
    if (!reader.has_static_functions)
        read_subprograms(&reader);
    array_sort(&reader.candidates, compare_candidates);
    drop_inner_labels(&reader);
    *table = (struct symbol_table){.flow_sensitive = reader.flow_sensitive};
    fix_sizes(&reader, table);
    array_deinit(&reader.candidates);
}
