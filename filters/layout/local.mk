bin_PROGRAMS += layout
dist_man_MANS += man/layout.1
layout_SOURCES = \
	filters/layout/block_graph.c \
	filters/layout/block_graph.h \
	filters/layout/bolt.c \
	filters/layout/chains.c \
	filters/layout/chains.h \
	filters/layout/clusters.c \
	filters/layout/clusters.h \
	filters/layout/code_counts.c \
	filters/layout/code_counts.h \
	filters/layout/ext_tsp.c \
	filters/layout/ext_tsp.h \
	filters/layout/formats.h \
	filters/layout/function_order.c \
	filters/layout/function_order.h \
	filters/layout/layout.c \
	filters/layout/order_files.c \
	filters/layout/stale_order.c \
	filters/layout/stale_order.h
