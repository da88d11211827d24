#include "common/dwarf/file_table.h"

#include "common/base/buffer.h"

#include <dwarf.h>

struct file_reader {
    struct cursor cursor;
    bool wide;
    const struct line_sections *sections;
};

struct form_value {
    const char *string;
    uint64_t number;
};

static const char *string_in(struct file_reader *reader, struct text section)
{
    uint64_t offset = read_dwarf_offset(&reader->cursor, reader->wide, "a file name");

    if (offset >= section.size || !memchr(section.data + offset, '\0', section.size - offset))
        cursor_fail(&reader->cursor, "a file name lies outside its section");
    return section.data + offset;
}

static struct form_value read_value(struct file_reader *reader, uint64_t form)
{
    static const char field[] = "a file's attribute";
    struct cursor *cursor = &reader->cursor;

    switch (form) {
    case DW_FORM_string:
        return (struct form_value){.string = cursor_string(cursor, "a file name").data};
    case DW_FORM_line_strp:
        return (struct form_value){.string = string_in(reader, reader->sections->line_strings)};
    case DW_FORM_strp:
        return (struct form_value){.string = string_in(reader, reader->sections->strings)};
    case DW_FORM_udata:
        return (struct form_value){.number = cursor_uleb(cursor, field)};
    case DW_FORM_data1:
        return (struct form_value){.number = cursor_u8(cursor, field)};
    case DW_FORM_data2:
        return (struct form_value){.number = cursor_u16(cursor, field)};
    case DW_FORM_data4:
        return (struct form_value){.number = cursor_u32(cursor, field)};
    case DW_FORM_data8:
        return (struct form_value){.number = cursor_u64(cursor, field)};
    case DW_FORM_data16:
    case DW_FORM_block:
        cursor_bytes(cursor, form == DW_FORM_block ? cursor_uleb(cursor, field) : 16, field);
        return (struct form_value){0};
    default:
        cursor_fail(cursor, "the list of files uses the unknown form %#llx",
                    (unsigned long long)form);
    }
}

/* DWARF 5 describes the columns of a list, then gives its rows. */
static void read_described_list(struct file_reader *reader, file_entries *entries)
{
    struct cursor *cursor = &reader->cursor;
    uint8_t column_count = cursor_u8(cursor, "the number of columns");
    struct {
        uint64_t content, form;
    } columns[UINT8_MAX];

    for (size_t i = 0; i < column_count; i++) {
        columns[i].content = cursor_uleb(cursor, "a column's content");
        columns[i].form = cursor_uleb(cursor, "a column's form");
    }

    uint64_t count = cursor_uleb(cursor, "the number of files");

    for (count = cursor_check_count(cursor, count, 1, "the number of files"); count > 0; count--) {
        struct file_entry entry = {0};

        for (size_t i = 0; i < column_count; i++) {
            struct form_value value = read_value(reader, columns[i].form);

            if (columns[i].content == DW_LNCT_path)
                entry.name = value.string;
            else if (columns[i].content == DW_LNCT_directory_index)
                entry.directory = value.number;
        }
        array_push(entries, entry);
    }
}

/* Before DWARF 5, both lists count from 1 and end with an empty name. */
static void read_plain_lists(struct file_table *table, struct cursor *cursor,
                             const char *compile_directory)
{
    struct text name;

    array_push(&table->directories, (struct file_entry){.name = compile_directory});
    while ((name = cursor_string(cursor, "a directory")).size)
        array_push(&table->directories, (struct file_entry){.name = name.data});
    array_push(&table->files, (struct file_entry){0});
    while ((name = cursor_string(cursor, "a file name")).size) {
        uint64_t directory = cursor_uleb(cursor, "a file's directory");

        cursor_uleb(cursor, "a file's time");
        cursor_uleb(cursor, "a file's size");
        array_push(&table->files, (struct file_entry){.name = name.data, .directory = directory});
    }
}

void file_table_read(struct file_table *table, const struct line_header *header,
                     const struct line_sections *sections, const char *compile_directory)
{
    struct file_reader reader = {header->files, header->wide, sections};

    if (header->version < 5) {
        read_plain_lists(table, &reader.cursor, compile_directory);
        return;
    }
    read_described_list(&reader, &table->directories);
    read_described_list(&reader, &table->files);
}

void file_table_deinit(struct file_table *table)
{
    array_deinit(&table->directories);
    array_deinit(&table->files);
}

static void add_component(struct buffer *path, const char *name)
{
    if (!name || !name[0])
        return;
    if (name[0] == '/')
        path->size = 0;
    else if (path->size && path->data[path->size - 1] != '/')
        buffer_add_char(path, '/');
    buffer_add_string(path, name);
}

const char *file_table_path(struct file_table *table, uint32_t file, struct arena *arena)
{
    struct file_entry *entry = file < table->files.count ? &table->files.items[file] : NULL;
    struct buffer path = {0};

    if (!entry || !entry->name || !entry->name[0])
        return NULL;
    if (entry->path)
        return entry->path;
    if (table->directories.count)
        add_component(&path, table->directories.items[0].name);
    if (entry->directory > 0 && entry->directory < table->directories.count)
        add_component(&path, table->directories.items[entry->directory].name);
    add_component(&path, entry->name);
    entry->path = arena_copy(arena, path.data, path.size);
    buffer_deinit(&path);
    return entry->path;
}
