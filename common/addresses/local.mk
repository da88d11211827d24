libcommon_a_SOURCES += \
	common/addresses/address_counts.c \
	common/addresses/address_counts.h \
	common/addresses/binary_set.c \
	common/addresses/binary_set.h \
	common/addresses/range_rule.h \
	common/addresses/resolve.c \
	common/addresses/resolve.h \
	common/addresses/sample_reader.c \
	common/addresses/sample_reader.h \
	common/addresses/skip_reasons.c \
	common/addresses/skip_reasons.h
