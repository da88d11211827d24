bin_PROGRAMS += preinline
dist_man_MANS += man/preinline.1
preinline_SOURCES = \
	filters/preinline/context_trie.c \
	filters/preinline/context_trie.h \
	filters/preinline/decide.c \
	filters/preinline/decide.h \
	filters/preinline/function_sizes.c \
	filters/preinline/function_sizes.h \
	filters/preinline/preinline.c \
	filters/preinline/size_limit.c \
	filters/preinline/size_limit.h \
	filters/preinline/top_down_order.c \
	filters/preinline/top_down_order.h
