libcommon_a_SOURCES += \
	common/intern/contexts.c \
	common/intern/demangle.c \
	common/intern/demangle.h \
	common/intern/keys.h \
	common/intern/names.c
