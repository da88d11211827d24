bin_PROGRAMS += aggregate
dist_man_MANS += man/aggregate.1
aggregate_SOURCES = \
	filters/aggregate/aggregate.c \
	filters/aggregate/counter_table.c \
	filters/aggregate/counter_table.h \
	filters/aggregate/field_ids.c \
	filters/aggregate/field_ids.h \
	filters/aggregate/merge.h \
	filters/aggregate/merged_records.c \
	filters/aggregate/merged_records.h \
	filters/aggregate/record_table.c \
	filters/aggregate/record_table.h \
	filters/aggregate/sample_table.c \
	filters/aggregate/sample_table.h \
	filters/aggregate/sorted.c \
	filters/aggregate/sorted.h \
	filters/aggregate/text_sort.c \
	filters/aggregate/text_sort.h \
	filters/aggregate/weights.c \
	filters/aggregate/weights.h
