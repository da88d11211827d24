bin_PROGRAMS += unwind
dist_man_MANS += man/unwind.1
unwind_SOURCES = \
	filters/unwind/history.c filters/unwind/history.h \
	filters/unwind/recursion.c filters/unwind/recursion.h \
	filters/unwind/sites.c filters/unwind/sites.h \
	filters/unwind/stack.c filters/unwind/stack.h \
	filters/unwind/tally.c filters/unwind/tally.h \
	filters/unwind/unwind.c
