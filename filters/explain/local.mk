bin_PROGRAMS += explain
dist_man_MANS += man/explain.1
explain_page_files = \
	filters/explain/page/elements.js \
	filters/explain/page/flame.js \
	filters/explain/page/functions.js \
	filters/explain/page/page.html \
	filters/explain/page/profile.js \
	filters/explain/page/search.js \
	filters/explain/page/source.js \
	filters/explain/page/view.js
explain_SOURCES = \
	filters/explain/call_tree.c \
	filters/explain/call_tree.h \
	filters/explain/check.c \
	filters/explain/disassembly.c \
	filters/explain/display_names.c \
	filters/explain/display_names.h \
	filters/explain/explain.c \
	filters/explain/folded.c \
	filters/explain/loaded_profile.c \
	filters/explain/loaded_profile.h \
	filters/explain/page.c \
	filters/explain/page/embed.S \
	filters/explain/source.c \
	filters/explain/source_counts.c \
	filters/explain/source_counts.h \
	filters/explain/source_map.c \
	filters/explain/source_map.h \
	filters/explain/source_text.c \
	filters/explain/source_text.h \
	filters/explain/top.c \
	filters/explain/verdict.c \
	filters/explain/views.h \
	$(explain_page_files)

filters/explain/page/embed.$(OBJEXT): $(explain_page_files)
