#include "client/bot/open_list.h"

// Fills the hole, which rises until the lead belongs in it.
static void sift_up(OpenNode *leads, size_t hole, OpenNode lead)
{
    for (; hole > 0 && lead.estimate_cm < leads[(hole - 1) / 2].estimate_cm; hole = (hole - 1) / 2)
        leads[hole] = leads[(hole - 1) / 2];
    leads[hole] = lead;
}

void open_list_push(OpenList *open_list, OpenNode lead)
{
    array_reserve(open_list, 1);
    sift_up(open_list->items, open_list->count++, lead);
}

// The last lead mostly belongs at the bottom again, so the hole sinks all the way first.
OpenNode open_list_pop(OpenList *open_list)
{
    OpenNode *leads = open_list->items, first = leads[0];
    size_t count = --open_list->count, hole = 0;
    for (size_t child = 1; child < count; hole = child, child = 2 * hole + 1) {
        child += leads[child + 1].estimate_cm < leads[child].estimate_cm && child + 1 < count;
        leads[hole] = leads[child];
    }
    sift_up(leads, hole, leads[count]);
    return first;
}
