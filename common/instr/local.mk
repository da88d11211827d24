libcommon_a_SOURCES += \
	common/instr/codec.c \
	common/instr/codec.h \
	common/instr/file.c \
	common/instr/file.h \
	common/instr/fold.c \
	common/instr/fold.h \
	common/instr/indexed.h \
	common/instr/indexed_reader.c \
	common/instr/indexed_writer.c \
	common/instr/instr.c \
	common/instr/instr.h \
	common/instr/records.c \
	common/instr/records.h \
	common/instr/statics.c \
	common/instr/statics.h \
	common/instr/text.h \
	common/instr/text_reader.c \
	common/instr/text_writer.c \
	common/instr/versions.c \
	common/instr/versions.h
