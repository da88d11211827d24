libcommon_a_SOURCES += \
	common/perf_data/directory.c \
	common/perf_data/events.c \
	common/perf_data/events.h \
	common/perf_data/features.c \
	common/perf_data/format.h \
	common/perf_data/reader.c \
	common/perf_data/reader.h \
	common/perf_data/record.h \
	common/perf_data/record_source.c \
	common/perf_data/record_source.h \
	common/perf_data/time_order.c \
	common/perf_data/time_order.h \
	common/perf_data/writer.c \
	common/perf_data/writer.h
