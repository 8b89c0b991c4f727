#include "client/bot/frontier.h"

// Fills the hole, which rises until the lead belongs in it.
static void sift_up(Lead *leads, size_t hole, Lead lead)
{
    for (; hole > 0 && lead.estimate_cm < leads[(hole - 1) / 2].estimate_cm; hole = (hole - 1) / 2)
        leads[hole] = leads[(hole - 1) / 2];
    leads[hole] = lead;
}

void frontier_push(Frontier *frontier, Lead lead)
{
    array_reserve(frontier, 1);
    sift_up(frontier->items, frontier->count++, lead);
}

// The last lead mostly belongs at the bottom again, so the hole sinks all the way first.
Lead frontier_pop(Frontier *frontier)
{
    Lead *leads = frontier->items, first = leads[0];
    size_t count = --frontier->count, hole = 0;
    for (size_t child = 1; child < count; hole = child, child = 2 * hole + 1) {
        child += leads[child + 1].estimate_cm < leads[child].estimate_cm && child + 1 < count;
        leads[hole] = leads[child];
    }
    sift_up(leads, hole, leads[count]);
    return first;
}
