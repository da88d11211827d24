/* What sets Linux and its modules apart from other binaries. */
#ifndef COMMON_ELF_KERNEL_H
#define COMMON_ELF_KERNEL_H

#include "common/elf/binary.h"

bool elf_file_is_kernel(const struct elf_file *file);

/* The address from which a stream counts for a kernel or module that it knows by this path. */
uint64_t kernel_base(struct binary *binary, const char *recorded_path);

/* Whether a recorded path, such as [xfs] or xfs.ko.xz, stands for this kernel or module. */
bool kernel_has_name(const struct binary *binary, const char *recorded_path);

/* The kernel rewrites its code as it loads it. This makes an instruction from the file cover what
 * may have run. Returns its size, or less if a shorter call and padding may have taken its place.
 */
uint8_t kernel_allow_for_patches(struct binary *binary, struct instruction *instruction);

#endif
