bin_PROGRAMS += preinline
dist_man_MANS += man/preinline.1
preinline_SOURCES = \
	filters/preinline/budget.c filters/preinline/budget.h \
	filters/preinline/code.c filters/preinline/code.h \
	filters/preinline/heap.c filters/preinline/heap.h \
	filters/preinline/plan.c filters/preinline/plan.h \
	filters/preinline/preinline.c \
	filters/preinline/store.c filters/preinline/store.h \
	filters/preinline/tree.c filters/preinline/tree.h
