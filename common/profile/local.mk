libcommon_a_SOURCES += \
	common/profile/flatten.c \
	common/profile/flatten.h \
	common/profile/function_samples.c \
	common/profile/line_pool.c \
	common/profile/line_pool.h \
	common/profile/noise.c \
	common/profile/noise.h \
	common/profile/profile.c \
	common/profile/profile.h \
	common/profile/records.c \
	common/profile/records.h \
	common/profile/sampling.c \
	common/profile/sampling.h \
	common/profile/summary.c \
	common/profile/summary.h
