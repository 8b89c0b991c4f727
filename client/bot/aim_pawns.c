#include "client/bot/aim_pawns.h"

#include <stddef.h>

#define SIGHT_COSINE 0.7   // of half the field of view
#define CHEST_CM 45.0      // above the centre
#define COOLDOWN_FRAMES 10 // as in `arena`
#define TRIGGER_CM 25.0    // from the aim point: near enough to fire
#define JITTER_DECAY 0.9

// At skill 0 and at skill 1.
static const double REACTION_FRAMES[] = {24, 5}, JITTER_STEP_DEG[] = {3, 0.4};

static double by_skill(const AimPawns *aim, const double range[2])
{
    return range[0] + (range[1] - range[0]) * aim->skill;
}

static Vec3 chest_of(const SimtracePawn *pawn)
{
    return raised(vec3_from_public(pawn->position_cm), CHEST_CM);
}

static bool can_see(const SimtraceSeat *seat, const SimtraceState *state, const SimtracePawn *pawn)
{
    Vec3 direction = vec3_unit(vec3_sub(chest_of(pawn), vec3_from_public(state->eye_cm)));
    return vec3_dot(direction, basis_from_view(state->pitch_deg, state->yaw_deg).forward) >
               SIGHT_COSINE &&
           simtrace_raycast(seat, SIMTRACE_RAY_SHOT, state->eye_cm, vec3_to_public(chest_of(pawn)),
                            NULL) < 0;
}

// The current enemy if still visible, or else the nearest. Without teams, every pawn is an enemy.
static bool find_enemy(const AimPawns *aim, const SimtraceSeat *seat, const SimtraceState *state,
                       SimtracePawn *enemy)
{
    SimtracePawn own, pawn;
    double nearest_cm = INFINITY;
    simtrace_own_pawn(seat, &own);
    for (int32_t n = 0; simtrace_pawn(seat, n, &pawn); n++) {
        if (pawn.is_own || (own.team && pawn.team == own.team))
            continue;
        bool is_watched = aim->sees_enemy && pawn.id == aim->enemy.id;
        double distance_cm =
            is_watched ? 0 : vec3_distance(chest_of(&pawn), vec3_from_public(state->eye_cm));
        if (distance_cm < nearest_cm && can_see(seat, state, &pawn)) {
            nearest_cm = distance_cm;
            *enemy = pawn;
        }
    }
    return nearest_cm < INFINITY;
}

static void update_enemy(AimPawns *aim, const SimtraceSeat *seat, const SimtraceState *state,
                         Random *random)
{
    SimtracePawn enemy = aim->enemy;
    bool sees_enemy = find_enemy(aim, seat, state, &enemy);
    if (sees_enemy && (!aim->sees_enemy || enemy.id != aim->enemy.id)) {
        aim->sighted_frames = 0;
        aim->reaction_frames =
            (int)(by_skill(aim, REACTION_FRAMES) * random_between(random, 0.7, 1.3));
    }
    aim->sighted_frames++;
    aim->sees_enemy = sees_enemy;
    aim->enemy = enemy;
}

static double next_jitter_deg(const AimPawns *aim, double angle_deg, ActionNoise *action_noise)
{
    double step_deg = by_skill(aim, JITTER_STEP_DEG) + action_noise->noise;
    return angle_deg * JITTER_DECAY + random_between(&action_noise->random, -step_deg, step_deg);
}

// The server has lag compensation, so a shot needs no lead at any latency.
static bool track(const AimPawns *aim, const SimtraceState *state, SimtraceAction *action)
{
    Vec3 line_cm = vec3_sub(chest_of(&aim->enemy), vec3_from_public(state->eye_cm));
    Vec3 relative_velocity_cm_s = vec3_sub(vec3_from_public(aim->enemy.velocity_cm_s),
                                           vec3_from_public(state->velocity_cm_s));
    Facing now = facing_along(line_cm);
    Facing next =
        facing_along(vec3_along(line_cm, relative_velocity_cm_s, 1.0 / SIMTRACE_FRAMES_PER_SECOND));
    Facing aim_point = {now.pitch_deg + aim->jitter.pitch_deg / 2,
                        now.yaw_deg + aim->jitter.yaw_deg};
    double off_deg = pawn_control_look(state, aim_point, action);
    pawn_control_track(now, next, action);
    // The firing tolerance includes the jitter, so an unskilled bot misses.
    return off_deg < atan2_deg(TRIGGER_CM, vec3_length(line_cm)) + by_skill(aim, JITTER_STEP_DEG);
}

bool aim_at_pawns(AimPawns *aim, const SimtraceSeat *seat, const SimtraceState *state,
                  ActionNoise *action_noise, SimtraceAction *action)
{
    update_enemy(aim, seat, state, &action_noise->random);
    aim->jitter.pitch_deg = next_jitter_deg(aim, aim->jitter.pitch_deg, action_noise);
    aim->jitter.yaw_deg = next_jitter_deg(aim, aim->jitter.yaw_deg, action_noise);
    aim->cooldown_frames -= aim->cooldown_frames > 0;
    if (!aim->sees_enemy || aim->sighted_frames <= aim->reaction_frames)
        return false;
    action->fire = track(aim, state, action) && aim->cooldown_frames == 0;
    if (action->fire)
        aim->cooldown_frames = COOLDOWN_FRAMES;
    return true;
}
