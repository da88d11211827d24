libcommon_a_SOURCES += \
	common/format/any_profile.c \
	common/format/any_profile.h \
	common/format/gcc.h \
	common/format/gcc_fit.c \
	common/format/gcc_layout.h \
	common/format/gcc_read.c \
	common/format/gcc_write.c \
	common/format/llvm_binary.h \
	common/format/llvm_binary_read.c \
	common/format/llvm_binary_write.c \
	common/format/llvm_order.c \
	common/format/llvm_order.h \
	common/format/llvm_sections.c \
	common/format/llvm_sections.h \
	common/format/llvm_text.h \
	common/format/llvm_text_read.c \
	common/format/llvm_text_write.c \
	common/format/load.c \
	common/format/load.h \
	common/format/name_table.c \
	common/format/name_table.h \
	common/format/perf_data.h \
	common/format/sink.c \
	common/format/sink.h
