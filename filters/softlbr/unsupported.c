#include "filters/softlbr/record.h"

#include "common/base/diag.h"

#ifdef __x86_64__
#define REASON "it was built without the Zydis library (Debian: libzydis-dev)"
#else
#define REASON "it works only on x86-64"
#endif

static _Noreturn void refuse(void)
{
    fail("cannot record here: " REASON "; use perf record instead");
}

void check_recording(const struct request *request)
{
    (void)request;
    refuse();
}

int record(const struct request *request)
{
    (void)request;
    refuse();
}
