bin_PROGRAMS += explain
dist_man_MANS += man/explain.1
explain_SOURCES = \
	filters/explain/check.c \
	filters/explain/disassembly.c \
	filters/explain/excerpt.c \
	filters/explain/explain.c \
	filters/explain/folded.c \
	filters/explain/listing.c \
	filters/explain/listing.h \
	filters/explain/origins.c \
	filters/explain/origins.h \
	filters/explain/page.c \
	filters/explain/page_files.S \
	filters/explain/source.c \
	filters/explain/subject.c \
	filters/explain/subject.h \
	filters/explain/titles.c \
	filters/explain/titles.h \
	filters/explain/top.c \
	filters/explain/tree.c \
	filters/explain/tree.h \
	filters/explain/verdict.c \
	filters/explain/views.h \
	filters/explain/page.html \
	filters/explain/page.js

filters/explain/page_files.$(OBJEXT): filters/explain/page.html filters/explain/page.js
