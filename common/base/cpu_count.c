#include "common/base/cpu_count.h"

#include <sched.h>

int cpu_count_available(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}
