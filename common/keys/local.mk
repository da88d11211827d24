libcommon_a_SOURCES += \
	common/keys/contexts.c \
	common/keys/demangle.c \
	common/keys/demangle.h \
	common/keys/keys.h \
	common/keys/names.c
