bin_PROGRAMS += ip2ranges
dist_man_MANS += man/ip2ranges.1
ip2ranges_SOURCES = \
	filters/ip2ranges/call_graph.c \
	filters/ip2ranges/call_graph.h \
	filters/ip2ranges/context_flows.c \
	filters/ip2ranges/context_flows.h \
	filters/ip2ranges/contexts.c \
	filters/ip2ranges/contexts.h \
	filters/ip2ranges/costs.c \
	filters/ip2ranges/costs.h \
	filters/ip2ranges/indirect_calls.c \
	filters/ip2ranges/indirect_calls.h \
	filters/ip2ranges/infer.c \
	filters/ip2ranges/infer.h \
	filters/ip2ranges/ip2ranges.c \
	filters/ip2ranges/laplacian.c \
	filters/ip2ranges/laplacian.h \
	filters/ip2ranges/network.c \
	filters/ip2ranges/network.h \
	filters/ip2ranges/sampled_binary.c \
	filters/ip2ranges/sampled_binary.h \
	filters/ip2ranges/stack_tree.c \
	filters/ip2ranges/stack_tree.h \
	filters/ip2ranges/write_flows.c \
	filters/ip2ranges/write_flows.h
