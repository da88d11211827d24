bin_PROGRAMS += ingest
dist_man_MANS += man/ingest.1
ingest_SOURCES = filters/ingest/ingest.c
