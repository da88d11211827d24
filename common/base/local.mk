libcommon_a_SOURCES += \
	common/base/array.h \
	common/base/buffer.c \
	common/base/buffer.h \
	common/base/cli.c \
	common/base/cli.h \
	common/base/count.h \
	common/base/cursor.c \
	common/base/cursor.h \
	common/base/diag.c \
	common/base/diag.h \
	common/base/hash.h \
	common/base/index.c \
	common/base/index.h \
	common/base/input.c \
	common/base/input.h \
	common/base/memory.c \
	common/base/memory.h \
	common/base/output.c \
	common/base/output.h \
	common/base/progress.c \
	common/base/progress.h \
	common/base/table.c \
	common/base/table.h \
	common/base/text.c \
	common/base/text.h \
	common/base/unfinished.c \
	common/base/unfinished.h
