#include "filters/softlbr/x86_64/vectors.h"

#include <cpuid.h>
#include <string.h>

enum xsave_component {
    X87,
    XMM,
    YMM_UPPER,
    MASKS = 5,
    ZMM_UPPER = 6,
    ZMM_16_TO_31 = 7,
    COMPONENTS
};
enum { XMM_OFFSET = 160, CPUID_XSAVE_LEAF = 0xd };

struct xsave_extent {
    unsigned offset, size; /* The size is 0 if the processor lacks the component. */
};

/* Bytes `start` to `start + size` of a register. */
struct register_piece {
    enum xsave_component component;
    size_t start, size;
};

const char *arch_check(void)
{
    unsigned eax, ebx, ecx, edx;

    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && ecx & bit_OSXSAVE
               ? NULL
               : "this processor lacks XSAVE; give the virtual machine a newer model";
}

bool vectors_can_run(bool avx512)
{
    return avx512 ? __builtin_cpu_supports("avx512f") : __builtin_cpu_supports("avx2");
}

/* Remembered, because cpuid traps in a virtual machine. */
static struct xsave_extent extent_of(enum xsave_component component)
{
    static struct xsave_extent extents[COMPONENTS] = {[XMM] = {XMM_OFFSET, 16 * 16}};
    struct xsave_extent *extent = &extents[component];
    unsigned ecx, edx;

    if (!extent->size && vectors_can_run(component >= MASKS))
        __cpuid_count(CPUID_XSAVE_LEAF, component, extent->size, extent->offset, ecx, edx);
    return *extent;
}

/* A component that is not in use holds zeros, whatever its bytes say. */
static bool in_use(const struct machine *machine, enum xsave_component component)
{
    return machine->vectors[VECTORS_IN_USE] >> component & 1;
}

/* NULL if the processor lacks it. */
static uint8_t *open_component(struct machine *machine, enum xsave_component component)
{
    struct xsave_extent extent = extent_of(component);

    if (!extent.size)
        return NULL;
    if (!in_use(machine, component))
        memset(machine->vectors + extent.offset, 0, extent.size);
    machine->vectors[VECTORS_IN_USE] |= 1 << component;
    return machine->vectors + extent.offset;
}

/* Ends with an empty piece. */
static const struct register_piece *pieces_of(int number)
{
    static const struct register_piece low[] = {
        {XMM, 0, 16}, {YMM_UPPER, 16, 16}, {ZMM_UPPER, 32, 32}, {0}};
    static const struct register_piece high[] = {{ZMM_16_TO_31, 0, 64}, {0}};

    return number < 16 ? low : high;
}

void vectors_get(const struct machine *machine, int number, union vector_register *value)
{
    *value = (union vector_register){0};
    for (const struct register_piece *piece = pieces_of(number); piece->size; piece++)
        if (in_use(machine, piece->component))
            memcpy(value->bytes + piece->start,
                   machine->vectors + extent_of(piece->component).offset +
                       number % 16 * piece->size,
                   piece->size);
}

void vectors_set(struct machine *machine, int number, const union vector_register *value)
{
    for (const struct register_piece *piece = pieces_of(number); piece->size; piece++) {
        uint8_t *component = open_component(machine, piece->component);

        if (component)
            memcpy(component + number % 16 * piece->size, value->bytes + piece->start, piece->size);
    }
}

uint64_t vectors_take_mask(struct machine *machine, int number)
{
    uint8_t *masks = open_component(machine, MASKS);
    uint64_t mask = 0;

    if (masks) {
        memcpy(&mask, masks + number * sizeof mask, sizeof mask);
        memset(masks + number * sizeof mask, 0, sizeof mask);
    }
    return mask;
}
