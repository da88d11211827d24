check-local: all $(check_PROGRAMS)
	$(srcdir)/tests/run . $(TEST_FILES)

bench: all $(check_PROGRAMS)
	$(srcdir)/tests/bench/run . $(BENCHMARKS)

clean-local:
	rm -rf demo fixtures bench-work

# EXTRA_DIST takes all of tests/, from the build directory too.
dist-hook:
	find $(distdir)/tests \( -name __pycache__ -o -name .deps -o -name .dirstamp -o -name '*.o' \) \
	    -prune -exec rm -r {} +

.PHONY: bench

check_PROGRAMS += list-bb-addr-map list-blocks
list_bb_addr_map_SOURCES = tests/tools/list-bb-addr-map.c
list_blocks_SOURCES = tests/tools/list-blocks.c

if RECORD_X86_64
check_PROGRAMS += trace-stacks
trace_stacks_SOURCES = tests/tools/trace-stacks.c
endif
