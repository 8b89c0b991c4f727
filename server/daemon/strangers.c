#include "server/daemon/strangers.h"

#include <stdlib.h>

#include "proto/limits.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_host_then_newest(const void *left, const void *right)
{
    const Stranger *a = left, *b = right;
    return a->host != b->host ? COMPARE(a->host, b->host) : COMPARE(b->since_ns, a->since_ns);
}

static int by_rank_then_newest(const void *left, const void *right)
{
    const Stranger *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(b->since_ns, a->since_ns);
}

size_t strangers_choose(Stranger *strangers, size_t count)
{
    if (count <= STRANGERS_PER_ADDRESS_MAX)
        return count;
    qsort(strangers, count, sizeof *strangers, by_host_then_newest);
    for (size_t i = 0; i < count; i++)
        strangers[i].rank =
            i > 0 && strangers[i].host == strangers[i - 1].host ? strangers[i - 1].rank + 1 : 0;
    qsort(strangers, count, sizeof *strangers, by_rank_then_newest);

    size_t kept = 0;
    while (kept < count && kept < STRANGERS_MAX && strangers[kept].rank < STRANGERS_PER_ADDRESS_MAX)
        kept++;
    return kept;
}
