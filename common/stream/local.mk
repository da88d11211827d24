libcommon_a_SOURCES += \
	common/stream/fields.c \
	common/stream/framing.c \
	common/stream/framing.h \
	common/stream/lookahead.c \
	common/stream/lookahead.h \
	common/stream/parser.c \
	common/stream/parser.h \
	common/stream/print.c \
	common/stream/print.h \
	common/stream/reader.c \
	common/stream/reader.h \
	common/stream/record.c \
	common/stream/record.h \
	common/stream/sink.h \
	common/stream/writer.c \
	common/stream/writer.h
