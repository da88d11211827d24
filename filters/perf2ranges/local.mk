bin_PROGRAMS += perf2ranges
dist_man_MANS += man/perf2ranges.1
perf2ranges_SOURCES = \
	filters/perf2ranges/address_space.c \
	filters/perf2ranges/address_space.h \
	filters/perf2ranges/binaries.c \
	filters/perf2ranges/binaries.h \
	filters/perf2ranges/bursts.c \
	filters/perf2ranges/bursts.h \
	filters/perf2ranges/listing.c \
	filters/perf2ranges/listing.h \
	filters/perf2ranges/locator.c \
	filters/perf2ranges/locator.h \
	filters/perf2ranges/machine.c \
	filters/perf2ranges/machine.h \
	filters/perf2ranges/options.c \
	filters/perf2ranges/options.h \
	filters/perf2ranges/perf2ranges.c \
	filters/perf2ranges/perf_input.c \
	filters/perf2ranges/perf_input.h \
	filters/perf2ranges/perf_remarks.c \
	filters/perf2ranges/range_text.c \
	filters/perf2ranges/range_text.h \
	filters/perf2ranges/recording.c \
	filters/perf2ranges/recording.h \
	filters/perf2ranges/recording_write.c \
	filters/perf2ranges/repeated_samples.c \
	filters/perf2ranges/repeated_samples.h \
	filters/perf2ranges/sample.h \
	filters/perf2ranges/script.c \
	filters/perf2ranges/script.h \
	filters/perf2ranges/script_branches.c \
	filters/perf2ranges/script_branches.h \
	filters/perf2ranges/script_ending.c \
	filters/perf2ranges/script_events.c \
	filters/perf2ranges/script_fields.c \
	filters/perf2ranges/script_fields.h \
	filters/perf2ranges/script_frames.c \
	filters/perf2ranges/script_frames.h \
	filters/perf2ranges/script_scan.h \
	filters/perf2ranges/traces.c \
	filters/perf2ranges/traces.h
