AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir) $(LIBRARIES_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wstrict-prototypes $(WERROR)
# Each program then loads only the libraries that it calls.
AM_LDFLAGS = -Wl,--as-needed
LDADD = libcommon.a $(LIBRARIES_LIBS)
ARFLAGS = cr

noinst_LIBRARIES = libcommon.a
libcommon_a_SOURCES =
bin_PROGRAMS =
check_PROGRAMS =
dist_man_MANS =
CLEANFILES =
EXTRA_DIST = ARCHITECTURE.md bootstrap schemas tests

include common/addresses/local.mk
include common/base/local.mk
include common/code/local.mk
include common/dwarf/local.mk
include common/elf/local.mk
include common/format/local.mk
include common/instrprof/local.mk
include common/intern/local.mk
include common/perf_data/local.mk
include common/probes/local.mk
include common/processor/local.mk
include common/profile/local.mk
include common/stream/local.mk
include filters/aggregate/local.mk
include filters/emit/local.mk
include filters/explain/local.mk
include filters/flatten/local.mk
include filters/ingest/local.mk
include filters/ip2ranges/local.mk
include filters/layout/local.mk
include filters/match/local.mk
include filters/overlap/local.mk
include filters/perf2ranges/local.mk
include filters/preinline/local.mk
include filters/profpipe/local.mk
include filters/profpipe-spark/local.mk
include filters/softlbr/local.mk
include filters/supplement/local.mk
include filters/symbolize/local.mk
include filters/unwind/local.mk
include tests/local.mk
