#include "server/net/pending_peers.h"

#include <stdlib.h>

#include "proto/wire/limits.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_host_then_newest(const void *left, const void *right)
{
    const PendingPeer *a = left, *b = right;
    return a->host != b->host ? COMPARE(a->host, b->host) : COMPARE(b->since_ns, a->since_ns);
}

static int by_rank_then_newest(const void *left, const void *right)
{
    const PendingPeer *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(b->since_ns, a->since_ns);
}

size_t pending_peers_choose(PendingPeer *pending_peers, size_t count)
{
    if (count <= PENDING_PEERS_PER_ADDRESS_MAX)
        return count;
    qsort(pending_peers, count, sizeof *pending_peers, by_host_then_newest);
    for (size_t i = 0; i < count; i++)
        pending_peers[i].rank = i > 0 && pending_peers[i].host == pending_peers[i - 1].host
                                    ? pending_peers[i - 1].rank + 1
                                    : 0;
    qsort(pending_peers, count, sizeof *pending_peers, by_rank_then_newest);

    size_t kept = 0;
    while (kept < count && kept < PENDING_PEERS_MAX &&
           pending_peers[kept].rank < PENDING_PEERS_PER_ADDRESS_MAX)
        kept++;
    return kept;
}
