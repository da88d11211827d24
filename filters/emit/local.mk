bin_PROGRAMS += emit
dist_man_MANS += man/emit.1
emit_SOURCES = \
	filters/emit/emit.c \
	filters/emit/gcc_profile.c \
	filters/emit/gcc_profile.h \
	filters/emit/late_inlining.c \
	filters/emit/late_inlining.h \
	filters/emit/options.h \
	filters/emit/sample_profile.c \
	filters/emit/sample_profile.h \
	filters/emit/skip_summary.c \
	filters/emit/skip_summary.h \
	filters/emit/versions.c \
	filters/emit/versions.h
