bin_PROGRAMS += softlbr
dist_man_MANS += man/softlbr.1
softlbr_SOURCES = filters/softlbr/softlbr.c filters/softlbr/clock.h filters/softlbr/record.h

unitdir = $(prefix)/lib/systemd/system
unit_DATA = filters/softlbr/softlbr@.service
EXTRA_DIST += filters/softlbr/softlbr@.service.in
CLEANFILES += $(unit_DATA)

filters/softlbr/softlbr@.service: filters/softlbr/softlbr@.service.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && name=$$(echo softlbr | sed '$(transform)') && \
	    sed "s|[@]softlbr@|$(bindir)/$$name|" $(srcdir)/filters/softlbr/softlbr@.service.in >$@

if CAN_RECORD
emulator_sources = \
	filters/softlbr/emulator/call_stack.c \
	filters/softlbr/emulator/call_stack.h \
	filters/softlbr/emulator/code_cache.c \
	filters/softlbr/emulator/code_cache.h \
	filters/softlbr/emulator/confine.c \
	filters/softlbr/emulator/confine.h \
	filters/softlbr/emulator/cycle_model.c \
	filters/softlbr/emulator/cycle_model.h \
	filters/softlbr/emulator/emulator.c \
	filters/softlbr/emulator/emulator.h \
	filters/softlbr/emulator/machine_setup.c \
	filters/softlbr/emulator/machine_setup.h \
	filters/softlbr/emulator/modelled_instruction.h \
	filters/softlbr/emulator/protocol.h \
	filters/softlbr/emulator/races.c \
	filters/softlbr/emulator/races.h \
	filters/softlbr/emulator/regions.h \
	filters/softlbr/emulator/sampler.c \
	filters/softlbr/emulator/sampler.h \
	filters/softlbr/emulator/snapshot.c \
	filters/softlbr/emulator/snapshot.h \
	filters/softlbr/emulator/stall_model.c \
	filters/softlbr/emulator/stall_model.h \
	filters/softlbr/emulator/trace.c \
	filters/softlbr/emulator/trace.h \
	filters/softlbr/procfs.c \
	filters/softlbr/procfs.h \
	filters/softlbr/ptrace_stops.c \
	filters/softlbr/ptrace_stops.h

if RECORD_X86_64
emulator_sources += \
	filters/softlbr/x86_64/assembler.c \
	filters/softlbr/x86_64/assembler.h \
	filters/softlbr/x86_64/instruction.c \
	filters/softlbr/x86_64/instruction.h \
	filters/softlbr/x86_64/instruction_model.c \
	filters/softlbr/x86_64/interpret.c \
	filters/softlbr/x86_64/machine.c \
	filters/softlbr/x86_64/machine.h \
	filters/softlbr/x86_64/registers.c \
	filters/softlbr/x86_64/runtime.S \
	filters/softlbr/x86_64/translate.c \
	filters/softlbr/x86_64/vectors.c \
	filters/softlbr/x86_64/vectors.h
else
emulator_sources += \
	filters/softlbr/aarch64/access.c \
	filters/softlbr/aarch64/assembler.c \
	filters/softlbr/aarch64/assembler.h \
	filters/softlbr/aarch64/instruction.c \
	filters/softlbr/aarch64/instruction.h \
	filters/softlbr/aarch64/instruction_model.c \
	filters/softlbr/aarch64/link_register.c \
	filters/softlbr/aarch64/machine.c \
	filters/softlbr/aarch64/machine.h \
	filters/softlbr/aarch64/registers.c \
	filters/softlbr/aarch64/registers.h \
	filters/softlbr/aarch64/runtime.S \
	filters/softlbr/aarch64/sve_access.c \
	filters/softlbr/aarch64/syscall_registers.c \
	filters/softlbr/aarch64/translate.c
endif

softlbr_LDADD = $(LDADD) -lpthread
softlbr_SOURCES += \
	$(emulator_sources) \
	filters/softlbr/arch.h \
	filters/softlbr/build_id.c \
	filters/softlbr/build_id.h \
	filters/softlbr/burst.c \
	filters/softlbr/burst.h \
	filters/softlbr/cgroup.c \
	filters/softlbr/cgroup.h \
	filters/softlbr/keep_binaries.c \
	filters/softlbr/keep_binaries.h \
	filters/softlbr/maps.c \
	filters/softlbr/maps.h \
	filters/softlbr/permissions.c \
	filters/softlbr/permissions.h \
	filters/softlbr/process_memory.c \
	filters/softlbr/process_memory.h \
	filters/softlbr/rate_limit.c \
	filters/softlbr/rate_limit.h \
	filters/softlbr/record.c \
	filters/softlbr/recording_output.c \
	filters/softlbr/recording_output.h \
	filters/softlbr/remote_memory.h \
	filters/softlbr/rotation.c \
	filters/softlbr/rotation.h \
	filters/softlbr/sandbox.c \
	filters/softlbr/sandbox.h \
	filters/softlbr/signal_relay.c \
	filters/softlbr/signal_relay.h \
	filters/softlbr/stop_thread.c \
	filters/softlbr/stop_thread.h \
	filters/softlbr/summary.c \
	filters/softlbr/summary.h \
	filters/softlbr/syscall_repair.c \
	filters/softlbr/syscall_repair.h \
	filters/softlbr/threads.c \
	filters/softlbr/threads.h \
	filters/softlbr/tracee.c \
	filters/softlbr/tracee.h \
	filters/softlbr/user_timer.c \
	filters/softlbr/user_timer.h

check_PROGRAMS += try-stall-model
try_stall_model_SOURCES = tests/tools/try-stall-model.c filters/softlbr/emulator/stall_model.c

check_PROGRAMS += try-emulator
try_emulator_LDADD = $(softlbr_LDADD)
try_emulator_SOURCES = tests/tools/try-emulator.c tests/tools/try-emulator.h $(emulator_sources)
if RECORD_X86_64
try_emulator_SOURCES += tests/tools/try-emulator-x86_64.c
else
try_emulator_SOURCES += tests/tools/try-emulator-aarch64.c
endif
else
softlbr_SOURCES += filters/softlbr/unsupported.c
endif
