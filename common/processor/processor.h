/* All that the filters know about one instruction set. A new one needs a struct processor, and an
 * entry in processor.c. */
#ifndef COMMON_PROCESSOR_PROCESSOR_H
#define COMMON_PROCESSOR_PROCESSOR_H

#include "common/base/text.h"
#include "common/processor/instruction.h"
#include "common/processor/operation.h"

enum frame_change { FRAME_KEPT, FRAME_SET_UP, FRAME_TORN_DOWN };

/* `code` holds the bytes from the instruction on, and is never empty. */
struct processor {
    uint16_t elf_machine;
    /* The result is never longer than the code. */
    struct instruction (*decode)(struct text code, uint64_t address);
    struct operation (*operation)(struct text code, uint64_t address);
    /* What the instruction does to the frame pointer. The `preceding` items before it in its array
     * lie directly before it in the code. */
    enum frame_change (*frame_change)(struct text code, const struct instruction *instruction,
                                      size_t preceding);
};

extern const struct processor processor_x86_64, processor_aarch64;

/* NULL if the machine is not supported. */
const struct processor *processor_of(uint16_t elf_machine);

/* Private to this folder. */
struct operation operation_x86_64(struct text code, uint64_t address);
struct operation operation_aarch64(struct text code, uint64_t address);

#endif
