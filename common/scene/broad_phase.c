#include "common/scene/broad_phase.h"

#include <assert.h>

#define GROUPS_MAX 64

static StripAxis axis_between(double low_cm, double high_cm)
{
    return (StripAxis){low_cm, STRIP_COUNT / (high_cm - low_cm + 1)};
}

BroadPhase broad_phase_create(Bounds centres, int32_t actor_count)
{
    int shift = 0;
    while (actor_count > GROUPS_MAX << shift)
        shift++;
    return (BroadPhase){actor_count, shift, axis_between(centres.min.x, centres.max.x),
                        axis_between(centres.min.y, centres.max.y)};
}

// It never falls as the place rises, however it rounds. So spans that overlap share a strip.
static inline int strip_at(const StripAxis *axis, double place_cm)
{
    double strip = (place_cm - axis->origin_cm) * axis->strips_per_cm;
    return strip > 0 ? (int)(strip < STRIP_COUNT - 1 ? strip : STRIP_COUNT - 1) : 0;
}

static void mark_span(StripAxis *axis, double low_cm, double high_cm, int group)
{
    for (int i = strip_at(axis, low_cm), last = strip_at(axis, high_cm); i <= last; i++)
        axis->groups[i] |= UINT64_C(1) << group;
}

void broad_phase_mark(BroadPhase *broad_phase, int32_t slot, const Bounds *bounds)
{
    if (slot >= broad_phase->covered)
        return;
    mark_span(&broad_phase->x, bounds->min.x, bounds->max.x, slot >> broad_phase->group_shift);
    mark_span(&broad_phase->y, bounds->min.y, bounds->max.y, slot >> broad_phase->group_shift);
}

static inline uint64_t groups_in_span(const StripAxis *axis, double low_cm, double high_cm)
{
    uint64_t groups = 0;
    for (int i = strip_at(axis, low_cm), last = strip_at(axis, high_cm); i <= last; i++)
        groups |= axis->groups[i];
    return groups;
}

BroadPhaseWalk broad_phase_walk(const BroadPhase *broad_phase, int32_t actor_count,
                                const Bounds *reach)
{
    assert(broad_phase->covered <= actor_count);
    uint64_t groups = groups_in_span(&broad_phase->x, reach->min.x, reach->max.x) &
                      groups_in_span(&broad_phase->y, reach->min.y, reach->max.y);
    return (BroadPhaseWalk){
        -1, 0, groups, broad_phase->covered, actor_count, broad_phase->group_shift};
}
