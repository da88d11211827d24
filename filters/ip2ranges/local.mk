bin_PROGRAMS += ip2ranges
dist_man_MANS += man/ip2ranges.1
ip2ranges_SOURCES = \
	filters/ip2ranges/contexts.c \
	filters/ip2ranges/contexts.h \
	filters/ip2ranges/costs.c \
	filters/ip2ranges/costs.h \
	filters/ip2ranges/infer.c \
	filters/ip2ranges/infer.h \
	filters/ip2ranges/intake.c \
	filters/ip2ranges/intake.h \
	filters/ip2ranges/ip2ranges.c \
	filters/ip2ranges/laplacian.c \
	filters/ip2ranges/laplacian.h \
	filters/ip2ranges/network.c \
	filters/ip2ranges/network.h \
	filters/ip2ranges/program.c \
	filters/ip2ranges/program.h \
	filters/ip2ranges/records.c \
	filters/ip2ranges/records.h \
	filters/ip2ranges/split.c \
	filters/ip2ranges/split.h \
	filters/ip2ranges/subject.c \
	filters/ip2ranges/subject.h \
	filters/ip2ranges/targets.c \
	filters/ip2ranges/targets.h
