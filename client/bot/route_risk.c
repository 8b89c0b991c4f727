#include "client/bot/route.h"

#define TOUCH_CM (PAWN_CONTROL_SOLE_CM + 10)
#define SHUN_CM 250.0
#define TROUBLE_CM 90.0

#define COST_SHAFT 200.0
#define COST_TROUBLE 1000.0

// Whether a platform comes to that very place.
static bool is_in_shaft(const Movers *movers, Vec3 place_cm)
{
    array_for_each (mover, &movers->list) {
        for (int stop = 0; mover_is_platform(mover) && stop < mover->stop_count; stop++) {
            Bounds deck = mover_deck(mover, mover->stops[stop].centre_cm);
            if (level_distance(nearest_in(deck, place_cm), place_cm) < PAWN_CONTROL_RADIUS_CM)
                return true;
        }
    }
    return false;
}

double route_risk_cm(const SearchContext *survey, const PathQuery *query, Vec3 place_cm)
{
    double cost_cm = is_in_shaft(survey->movers, place_cm) ? COST_SHAFT : 0;
    array_for_each (trouble_cm, &survey->troubles_cm)
        if (vec3_distance(*trouble_cm, place_cm) < TROUBLE_CM)
            cost_cm += COST_TROUBLE;
    double clearance_cm = query->shunned ? distance_to(*query->shunned, place_cm) : INFINITY;
    // A pawn that has strayed into the outer zone can still walk out of it.
    if (clearance_cm < SHUN_CM)
        cost_cm += clearance_cm < TOUCH_CM ? INFINITY : COST_TROUBLE;
    return cost_cm;
}
