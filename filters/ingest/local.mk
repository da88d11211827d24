bin_PROGRAMS += ingest
ingest_SOURCES = filters/ingest/ingest.c
