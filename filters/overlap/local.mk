bin_PROGRAMS += overlap
dist_man_MANS += man/overlap.1
overlap_SOURCES = \
	filters/overlap/behavior.c \
	filters/overlap/behavior.h \
	filters/overlap/compare.h \
	filters/overlap/counters.c \
	filters/overlap/functions.c \
	filters/overlap/measures.c \
	filters/overlap/measures.h \
	filters/overlap/options.c \
	filters/overlap/options.h \
	filters/overlap/overlap.c \
	filters/overlap/report.c \
	filters/overlap/report.h \
	filters/overlap/samples.c \
	filters/overlap/text_table.c \
	filters/overlap/text_table.h \
	filters/overlap/thresholds.c \
	filters/overlap/thresholds.h
