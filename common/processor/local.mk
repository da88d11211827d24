libcommon_a_SOURCES += \
	common/processor/aarch64.c \
	common/processor/aarch64_operation.c \
	common/processor/instruction.h \
	common/processor/operation.h \
	common/processor/processor.c \
	common/processor/processor.h \
	common/processor/x86_64.c \
	common/processor/x86_64_apx.c \
	common/processor/x86_64_apx.h \
	common/processor/x86_64_operation.c
