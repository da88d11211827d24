bin_PROGRAMS += emit
dist_man_MANS += man/emit.1
emit_SOURCES = \
	filters/emit/emit.c \
	filters/emit/for_gcc.c \
	filters/emit/for_gcc.h \
	filters/emit/ledger.c \
	filters/emit/ledger.h \
	filters/emit/samples.c \
	filters/emit/samples.h \
	filters/emit/settings.h \
	filters/emit/versions.c \
	filters/emit/versions.h
