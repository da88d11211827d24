#include "filters/softlbr/record.h"

void record(const struct record_options *options)
{
    (void)options;
    fail("cannot record here: it works only on x86-64 and AArch64; use perf record instead");
}

void check_recording(const struct record_options *options)
{
    record(options);
}
