bin_PROGRAMS += supplement
dist_man_MANS += man/supplement.1
supplement_SOURCES = \
	filters/supplement/changes.c \
	filters/supplement/changes.h \
	filters/supplement/report.c \
	filters/supplement/report.h \
	filters/supplement/supplement.c
