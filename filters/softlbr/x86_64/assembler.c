#include "filters/softlbr/x86_64/assembler.h"

#include <stdbool.h>
#include <string.h>

enum { REX = 0x40, REX_W = 8, REX_R = 4, REX_X = 2, REX_B = 1 };
enum { RM_SIB = 4, RM_RELATIVE = 5, SIB_NO_INDEX = 4, SIB_NO_BASE = 5 };
enum { MOD_DISPLACEMENT_8 = 1, MOD_DISPLACEMENT_32 = 2 };

void put_byte(struct assembler *out, unsigned byte)
{
    *out->next++ = (uint8_t)byte;
}

void put_bytes(struct assembler *out, const void *bytes, size_t size)
{
    memcpy(out->next, bytes, size);
    out->next += size;
}

static void put_32(struct assembler *out, uint64_t number)
{
    put_bytes(out, &number, 4);
}

/* A ModRM or SIB byte. */
static void put_fields(struct assembler *out, unsigned top, int middle, int bottom)
{
    put_byte(out, top << 6 | (middle & 7) << 3 | (bottom & 7));
}

/* `after` is the number of bytes of the instruction that follow the distance. */
static void put_distance(struct assembler *out, const void *to, size_t after)
{
    put_32(out, (uintptr_t)to - (uintptr_t)out->next - 4 - after);
}

static void put_field_operand(struct assembler *out, int reg, const void *field, size_t after)
{
    put_fields(out, 0, reg, RM_RELATIVE);
    put_distance(out, field, after);
}

static void put_register_in_opcode(struct assembler *out, unsigned rex, unsigned opcode, int number)
{
    if (rex || number >= 8)
        put_byte(out, REX | rex | (number >= 8 ? REX_B : 0));
    put_byte(out, opcode + (number & 7));
}

static bool fits_8(uint64_t number)
{
    return (int8_t)number == (int64_t)number;
}

static bool fits_32(uint64_t number)
{
    return (int32_t)number == (int64_t)number;
}

void put_push(struct assembler *out, int source)
{
    put_register_in_opcode(out, 0, 0x50, source);
}

void put_push_constant(struct assembler *out, uint64_t constant)
{
    put_byte(out, fits_8(constant) ? 0x6a : 0x68);
    put_bytes(out, &constant, fits_8(constant) ? 1 : 4);
    if (!fits_32(constant)) {
        put_bytes(out, "\xc7\x44\x24\x04", 4); /* movl $..., 4(%rsp) */
        put_32(out, constant >> 32);
    }
}

void put_push_field(struct assembler *out, const void *field)
{
    put_byte(out, 0xff);
    put_field_operand(out, 6, field, 0);
}

void put_pop(struct assembler *out, int destination)
{
    put_register_in_opcode(out, 0, 0x58, destination);
}

void put_constant(struct assembler *out, int destination, uint64_t constant)
{
    bool wide = constant > UINT32_MAX;

    put_register_in_opcode(out, wide ? REX_W : 0, 0xb8, destination);
    put_bytes(out, &constant, wide ? 8 : 4);
}

static void put_field_move(struct assembler *out, unsigned opcode, int number, const void *field)
{
    put_byte(out, REX | REX_W | (number >= 8 ? REX_R : 0));
    put_byte(out, opcode);
    put_field_operand(out, number, field, 0);
}

void put_load(struct assembler *out, int destination, const void *field)
{
    put_field_move(out, 0x8b, destination, field);
}

void put_store(struct assembler *out, const void *field, int source)
{
    put_field_move(out, 0x89, source, field);
}

void put_store_constant(struct assembler *out, const void *field, uint64_t constant)
{
    if (fits_32(constant)) {
        put_bytes(out, "\x48\xc7", 2);
        put_field_operand(out, 0, field, 4);
        put_32(out, constant);
        return;
    }
    /* Two halves would stall the load that follows. */
    put_push(out, RAX);
    put_constant(out, RAX, constant);
    put_store(out, field, RAX);
    put_pop(out, RAX);
}

static void put_memory_operation(struct assembler *out, unsigned rex, unsigned opcode, int reg,
                                 struct address_form form)
{
    bool based = form.base != NO_REGISTER;
    bool small = based && fits_8((uint64_t)form.displacement);
    unsigned mod = small ? MOD_DISPLACEMENT_8 : MOD_DISPLACEMENT_32;

    put_byte(out, REX | rex | (reg >= 8 ? REX_R : 0) | (form.index >= 8 ? REX_X : 0) |
                      (form.base >= 8 ? REX_B : 0));
    put_byte(out, opcode);
    put_fields(out, based ? mod : 0, reg, RM_SIB);
    put_fields(out, form.scale > 1 ? (unsigned)__builtin_ctz(form.scale) : 0,
               form.index == NO_REGISTER ? SIB_NO_INDEX : form.index,
               based ? form.base : SIB_NO_BASE);
    put_bytes(out, &form.displacement, small ? 1 : 4);
}

void put_dereference(struct assembler *out, int pointer)
{
    put_memory_operation(out, REX_W, 0x8b, pointer,
                         (struct address_form){.base = pointer, .index = NO_REGISTER});
}

void put_lea(struct assembler *out, int destination, struct address_form form, unsigned bits)
{
    put_memory_operation(out, bits == 64 ? REX_W : 0, 0x8d, destination, form);
}

void put_call(struct assembler *out, const uint8_t *routine)
{
    put_byte(out, 0xe8);
    put_distance(out, machine_routine(out->machine, routine), 0);
}

void put_jump_through(struct assembler *out, const void *field)
{
    put_byte(out, 0xff);
    put_field_operand(out, 4, field, 0);
}
