libcommon_a_SOURCES += \
	common/perf_data/format.h
