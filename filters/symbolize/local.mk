bin_PROGRAMS += symbolize
dist_man_MANS += man/symbolize.1
symbolize_SOURCES = \
	filters/symbolize/builder.c \
	filters/symbolize/builder.h \
	filters/symbolize/callers.c \
	filters/symbolize/callers.h \
	filters/symbolize/coverage.c \
	filters/symbolize/coverage.h \
	filters/symbolize/function_info.c \
	filters/symbolize/function_info.h \
	filters/symbolize/line_contexts.c \
	filters/symbolize/line_counts.c \
	filters/symbolize/line_counts.h \
	filters/symbolize/lines.c \
	filters/symbolize/preflight.c \
	filters/symbolize/preflight.h \
	filters/symbolize/probes.c \
	filters/symbolize/resolved_counts.c \
	filters/symbolize/resolved_counts.h \
	filters/symbolize/scopes.c \
	filters/symbolize/scopes.h \
	filters/symbolize/select_binaries.c \
	filters/symbolize/select_binaries.h \
	filters/symbolize/shared_names.c \
	filters/symbolize/shared_names.h \
	filters/symbolize/symbolize.c \
	filters/symbolize/tail_calls.c \
	filters/symbolize/tail_calls.h
