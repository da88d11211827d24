bin_PROGRAMS += symbolize
dist_man_MANS += man/symbolize.1
symbolize_SOURCES = \
	filters/symbolize/builder.c \
	filters/symbolize/builder.h \
	filters/symbolize/callers.c \
	filters/symbolize/callers.h \
	filters/symbolize/catalog.c \
	filters/symbolize/catalog.h \
	filters/symbolize/choice.c \
	filters/symbolize/choice.h \
	filters/symbolize/coverage.c \
	filters/symbolize/coverage.h \
	filters/symbolize/intake.c \
	filters/symbolize/intake.h \
	filters/symbolize/ledger.c \
	filters/symbolize/ledger.h \
	filters/symbolize/line_contexts.c \
	filters/symbolize/lines.c \
	filters/symbolize/maxima.c \
	filters/symbolize/maxima.h \
	filters/symbolize/outline.c \
	filters/symbolize/outline.h \
	filters/symbolize/probes.c \
	filters/symbolize/symbolize.c \
	filters/symbolize/tail_calls.c \
	filters/symbolize/tail_calls.h \
	filters/symbolize/trace.c \
	filters/symbolize/trace.h \
	filters/symbolize/trial.c \
	filters/symbolize/trial.h
