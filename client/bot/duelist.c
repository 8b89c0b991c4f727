#include "client/bot/duelist.h"

#include <stddef.h>

#define SIGHT_COSINE 0.7   // of half the field of view
#define CHEST_CM 45.0      // above the centre
#define RECHARGE_FRAMES 10 // as in `arena`
#define TRIGGER_CM 25.0    // from its mark, that is near enough
#define TREMOR_MEMORY 0.9

// With no skill, and with all.
static const double REACTION_FRAMES[] = {24, 5}, TREMOR_STEP_DEG[] = {3, 0.4};

static double by_skill(const Duelist *duelist, const double range[2])
{
    return range[0] + (range[1] - range[0]) * duelist->skill;
}

static Vec3 chest_of(const SimtracePawn *pawn)
{
    return raised(own_vec3(pawn->position_cm), CHEST_CM);
}

static bool can_see(const SimtraceSeat *seat, const SimtraceState *state, const SimtracePawn *pawn)
{
    Vec3 way = vec3_unit(vec3_sub(chest_of(pawn), own_vec3(state->eye_cm)));
    return vec3_dot(way, basis_from_view(state->pitch_deg, state->yaw_deg).forward) >
               SIGHT_COSINE &&
           simtrace_raycast(seat, SIMTRACE_RAY_SHOT, state->eye_cm, public_vec3(chest_of(pawn)),
                            NULL) < 0;
}

// The one that it has been watching, or else the nearest. Without teams, everybody is an enemy.
static bool find_enemy(const Duelist *duelist, const SimtraceSeat *seat, const SimtraceState *state,
                       SimtracePawn *enemy)
{
    SimtracePawn own, pawn;
    double nearest_cm = INFINITY;
    simtrace_own_pawn(seat, &own);
    for (int32_t n = 0; simtrace_pawn(seat, n, &pawn); n++) {
        if (pawn.is_own || (own.team && pawn.team == own.team))
            continue;
        bool is_watched = duelist->sees_enemy && pawn.id == duelist->enemy.id;
        double distance_cm =
            is_watched ? 0 : vec3_distance(chest_of(&pawn), own_vec3(state->eye_cm));
        if (distance_cm < nearest_cm && can_see(seat, state, &pawn)) {
            nearest_cm = distance_cm;
            *enemy = pawn;
        }
    }
    return nearest_cm < INFINITY;
}

static void watch(Duelist *duelist, const SimtraceSeat *seat, const SimtraceState *state,
                  Random *random)
{
    SimtracePawn enemy = duelist->enemy;
    bool sees_enemy = find_enemy(duelist, seat, state, &enemy);
    if (sees_enemy && (!duelist->sees_enemy || enemy.id != duelist->enemy.id)) {
        duelist->sighted_frames = 0;
        duelist->reaction_frames =
            (int)(by_skill(duelist, REACTION_FRAMES) * random_between(random, 0.7, 1.3));
    }
    duelist->sighted_frames++;
    duelist->sees_enemy = sees_enemy;
    duelist->enemy = enemy;
}

static double tremble(const Duelist *duelist, double angle_deg, Whim *whim)
{
    double step_deg = by_skill(duelist, TREMOR_STEP_DEG) + whim->noise;
    return angle_deg * TREMOR_MEMORY + random_between(&whim->random, -step_deg, step_deg);
}

// The server judges a shot by what its shooter saw, so the enemy needs no lead at any delay.
static bool track(const Duelist *duelist, const SimtraceState *state, SimtraceAction *action)
{
    Vec3 line_cm = vec3_sub(chest_of(&duelist->enemy), own_vec3(state->eye_cm));
    Vec3 drift_cm_s =
        vec3_sub(own_vec3(duelist->enemy.velocity_cm_s), own_vec3(state->velocity_cm_s));
    Facing now = facing_along(line_cm);
    Facing next = facing_along(vec3_along(line_cm, drift_cm_s, 1.0 / SIMTRACE_FRAMES_PER_SECOND));
    Facing mark = {now.pitch_deg + duelist->tremor.pitch_deg / 2,
                   now.yaw_deg + duelist->tremor.yaw_deg};
    double off_deg = body_look(state, mark, action);
    body_follow(now, next, action);
    // It cannot tell its tremor from a miss, and fires through both.
    return off_deg <
           atan2_deg(TRIGGER_CM, vec3_length(line_cm)) + by_skill(duelist, TREMOR_STEP_DEG);
}

bool duelist_aim(Duelist *duelist, const SimtraceSeat *seat, const SimtraceState *state, Whim *whim,
                 SimtraceAction *action)
{
    watch(duelist, seat, state, &whim->random);
    duelist->tremor.pitch_deg = tremble(duelist, duelist->tremor.pitch_deg, whim);
    duelist->tremor.yaw_deg = tremble(duelist, duelist->tremor.yaw_deg, whim);
    duelist->recharge_frames -= duelist->recharge_frames > 0;
    if (!duelist->sees_enemy || duelist->sighted_frames <= duelist->reaction_frames)
        return false;
    action->fire = track(duelist, state, action) && duelist->recharge_frames == 0;
    if (action->fire)
        duelist->recharge_frames = RECHARGE_FRAMES;
    return true;
}
