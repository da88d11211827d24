bin_PROGRAMS += ingest
dist_man_MANS += man/ingest.1
ingest_SOURCES = \
	filters/ingest/binary_names.c \
	filters/ingest/binary_names.h \
	filters/ingest/ingest.c
