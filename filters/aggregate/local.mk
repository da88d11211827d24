bin_PROGRAMS += aggregate
dist_man_MANS += man/aggregate.1
aggregate_SOURCES = \
	filters/aggregate/aggregate.c \
	filters/aggregate/atoms.c \
	filters/aggregate/atoms.h \
	filters/aggregate/bodies.c \
	filters/aggregate/bodies.h \
	filters/aggregate/counted.c \
	filters/aggregate/counted.h \
	filters/aggregate/merge.h \
	filters/aggregate/shelves.c \
	filters/aggregate/shelves.h \
	filters/aggregate/sorted.c \
	filters/aggregate/sorted.h \
	filters/aggregate/text_sort.c \
	filters/aggregate/text_sort.h \
	filters/aggregate/totals.c \
	filters/aggregate/totals.h \
	filters/aggregate/weights.c \
	filters/aggregate/weights.h
