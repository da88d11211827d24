libcommon_a_SOURCES += \
	common/addresses/binary_set.c \
	common/addresses/binary_set.h
