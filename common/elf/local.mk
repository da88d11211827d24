libcommon_a_SOURCES += \
	common/elf/bb_addr_map.c \
	common/elf/bb_addr_map.h \
	common/elf/binary.c \
	common/elf/binary.h \
	common/elf/elf_file.c \
	common/elf/elf_file.h \
	common/elf/elf_image.c \
	common/elf/elf_image.h \
	common/elf/kernel.c \
	common/elf/kernel.h \
	common/elf/module.c \
	common/elf/module.h \
	common/elf/search.c \
	common/elf/search.h
