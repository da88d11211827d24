libcommon_a_SOURCES += \
	common/probes/probe_reader.c \
	common/probes/probe_reader.h \
	common/probes/probe_table.c \
	common/probes/probe_table.h \
	common/probes/probes.c \
	common/probes/probes.h
