libcommon_a_SOURCES += \
	common/instrprof/instrprof.c \
	common/instrprof/instrprof.h \
	common/instrprof/records.c \
	common/instrprof/records.h \
	common/instrprof/sample_totals.c \
	common/instrprof/sample_totals.h \
	common/instrprof/static_names.c \
	common/instrprof/static_names.h \
	common/instrprof/version_index.c \
	common/instrprof/version_index.h
