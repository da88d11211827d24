bin_PROGRAMS += unwind
dist_man_MANS += man/unwind.1
unwind_SOURCES = \
	filters/unwind/address_cache.c \
	filters/unwind/address_cache.h \
	filters/unwind/context_counts.c \
	filters/unwind/context_counts.h \
	filters/unwind/recursion.c \
	filters/unwind/recursion.h \
	filters/unwind/replay.c \
	filters/unwind/replay.h \
	filters/unwind/stack.c \
	filters/unwind/stack.h \
	filters/unwind/unwind.c
