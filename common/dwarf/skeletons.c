#include "common/dwarf/skeletons.h"

#include <dwarf.h>

/* Passes an abbreviation's attributes, and says whether one names a .dwo file in GNU's way. */
static bool names_dwo_file(struct cursor *in)
{
    bool found = false;

    for (;;) {
        uint64_t name = cursor_uleb(in, "an attribute"), form = cursor_uleb(in, "a form");

        if (!name && !form)
            return found;
        if (form == DW_FORM_implicit_const)
            cursor_sleb(in, "a constant");
        found |= name == DW_AT_GNU_dwo_name;
    }
}

void find_skeletons_with_children(struct cursor abbreviations, offset_array *offsets)
{
    while (cursor_left(&abbreviations)) {
        if (!cursor_uleb(&abbreviations, "an abbreviation's code")) /* A unit's table ends. */
            continue;

        uint64_t tag = cursor_uleb(&abbreviations, "a tag");
        size_t flag = abbreviations.position;
        bool has_children = cursor_u8(&abbreviations, "the flag for children");

        if (names_dwo_file(&abbreviations) && has_children && tag == DW_TAG_compile_unit)
            array_push(offsets, flag);
    }
}
