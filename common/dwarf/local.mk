libcommon_a_SOURCES += \
	common/dwarf/discriminator.c \
	common/dwarf/discriminator.h \
	common/dwarf/dwarf_file.c \
	common/dwarf/dwarf_file.h \
	common/dwarf/dwp.c \
	common/dwarf/dwp.h \
	common/dwarf/file_table.c \
	common/dwarf/file_table.h \
	common/dwarf/line_header.c \
	common/dwarf/line_header.h \
	common/dwarf/line_table.c \
	common/dwarf/line_table.h \
	common/dwarf/skeletons.c \
	common/dwarf/skeletons.h \
	common/dwarf/units.c \
	common/dwarf/units.h
