bin_PROGRAMS += profpipe
dist_man_MANS += man/profpipe.1 man/profpipe-stream.5
profpipe_SOURCES = \
	filters/profpipe/command.c \
	filters/profpipe/command.h \
	filters/profpipe/pipeline.c \
	filters/profpipe/pipeline.h \
	filters/profpipe/plan.c \
	filters/profpipe/plan.h \
	filters/profpipe/profpipe.c \
	filters/profpipe/recorder.c \
	filters/profpipe/recorder.h
