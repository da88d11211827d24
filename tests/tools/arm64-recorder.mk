# make -f arm64-recorder.mk SOURCE=DIRECTORY CONFIG=config.h: builds softlbr and its test programs
# for AArch64 in the current directory. They need only the C library, unlike the whole project.
MAKEFLAGS += --no-builtin-rules
CC = aarch64-linux-gnu-gcc
CPPFLAGS = -D_GNU_SOURCE -include $(CONFIG) -I$(SOURCE) -MMD
CFLAGS = -std=gnu11 -O2 -Wall -Wextra -Wshadow -Werror -mbranch-protection=standard
VPATH = $(SOURCE)

objects = $(patsubst $(SOURCE)/%,%.o,$(wildcard $(addprefix $(SOURCE)/,$(1))))
library := $(filter-out %/softlbr.c.o %/unsupported.c.o,$(call objects,common/base/*.c \
	common/perf_data/writer.c common/processor/aarch64*.c filters/softlbr/*.c \
	filters/softlbr/emulator/*.c filters/softlbr/aarch64/*.[cS]))

all: softlbr try-emulator try-stall-model
softlbr: filters/softlbr/softlbr.c.o library.a
try-emulator: tests/tools/try-emulator.c.o tests/tools/try-emulator-aarch64.c.o library.a
try-stall-model: tests/tools/try-stall-model.c.o library.a
softlbr try-emulator try-stall-model:
	$(CC) $^ -lm -pthread -o $@

library.a: $(library)
	rm -f $@ && aarch64-linux-gnu-ar cr $@ $^

$(library) $(call objects,filters/softlbr/softlbr.c tests/tools/try-*.c): %.o: %
	mkdir -p $(@D) && $(CC) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

-include $(library:.o=.d)
