bin_PROGRAMS += softlbr
dist_man_MANS += man/softlbr.1
softlbr_SOURCES = filters/softlbr/main.c filters/softlbr/record.h

if CAN_RECORD
softlbr_LDADD = $(LDADD) -lZydis -lpthread
softlbr_SOURCES += \
	filters/softlbr/assembler.c \
	filters/softlbr/assembler.h \
	filters/softlbr/blocks.c \
	filters/softlbr/blocks.h \
	filters/softlbr/build_id.c \
	filters/softlbr/build_id.h \
	filters/softlbr/burst.c \
	filters/softlbr/burst.h \
	filters/softlbr/clock.h \
	filters/softlbr/halt.c \
	filters/softlbr/halt.h \
	filters/softlbr/instruction.c \
	filters/softlbr/instruction.h \
	filters/softlbr/interpret.c \
	filters/softlbr/interpret.h \
	filters/softlbr/machine.c \
	filters/softlbr/machine.h \
	filters/softlbr/maps.c \
	filters/softlbr/maps.h \
	filters/softlbr/obstacles.c \
	filters/softlbr/obstacles.h \
	filters/softlbr/operation.c \
	filters/softlbr/operation.h \
	filters/softlbr/pace.c \
	filters/softlbr/pace.h \
	filters/softlbr/perf_file.c \
	filters/softlbr/perf_file.h \
	filters/softlbr/procfs.c \
	filters/softlbr/procfs.h \
	filters/softlbr/record.c \
	filters/softlbr/remote.h \
	filters/softlbr/rewrite.c \
	filters/softlbr/rewrite.h \
	filters/softlbr/runtime.S \
	filters/softlbr/sampler.c \
	filters/softlbr/sampler.h \
	filters/softlbr/snapshot.c \
	filters/softlbr/snapshot.h \
	filters/softlbr/stack.c \
	filters/softlbr/stack.h \
	filters/softlbr/stops.c \
	filters/softlbr/stops.h \
	filters/softlbr/subject.c \
	filters/softlbr/subject.h \
	filters/softlbr/syscalls.c \
	filters/softlbr/syscalls.h \
	filters/softlbr/tasks.c \
	filters/softlbr/tasks.h \
	filters/softlbr/timing.c \
	filters/softlbr/timing.h \
	filters/softlbr/vectors.c \
	filters/softlbr/vectors.h
else
softlbr_SOURCES += filters/softlbr/unsupported.c
endif
