#include "common/processor/processor.h"

#include "common/base/array.h"

static const struct processor *const processors[] = {&processor_x86_64, &processor_aarch64};

const struct processor *processor_of(uint16_t elf_machine)
{
    for (size_t i = 0; i < COUNT_OF(processors); i++)
        if (processors[i]->elf_machine == elf_machine)
            return processors[i];
    return NULL;
}
