libcommon_a_SOURCES += \
	common/binary/binary.h \
	common/binary/binary_set.h \
	common/binary/elf_file.h \
	common/binary/functions.h \
	common/binary/instructions.h \
	common/binary/probes.h \
	common/binary/source.h
