#include "guest/procedures/switches.h"

#include <sys/resource.h>

static struct rusage usage_so_far(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return usage;
}

int64_t switches_so_far(void)
{
    struct rusage usage = usage_so_far();
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

int64_t preemptions_so_far(void)
{
    return usage_so_far().ru_nivcsw;
}
