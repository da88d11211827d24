libcommon_a_SOURCES += \
	common/code/cfg.c \
	common/code/cfg.h \
	common/code/cfg_returns.c \
	common/code/cfg_returns.h \
	common/code/cfg_tables.c \
	common/code/cfg_tables.h \
	common/code/frame_analysis.c \
	common/code/frame_analysis.h \
	common/code/functions.c \
	common/code/functions.h \
	common/code/inline_tree.h \
	common/code/instructions.c \
	common/code/instructions.h \
	common/code/source.c \
	common/code/source.h \
	common/code/symbols.c \
	common/code/symbols.h
