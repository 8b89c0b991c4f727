#include "client/bot/bot_fighter.h"

#include "client/bot/aim_pawns.h"
#include "client/bot/seat_navigation.h"

#define NODES_MAX 300
#define DESTINATION_REACH_CM 150.0 // the destination counts as reached this near
#define RESPAWN_CM 300.0           // in one frame
#define CLOSE_CM 400.0             // it backs away from an enemy that is nearer,
#define FAR_CM 800.0               // and closes in on one that is further
#define GROUND_PROBE_CM 90.0
#define STRAFE_SWITCH_CHANCE 0.04 // of changing sides, each frame
#define LOOK_BEHIND_FRAMES 25
#define LOOK_AHEAD_MIN_CM 60.0

struct Fighter {
    Navigator navigator;
    AimPawns aim;
    Bounds ground;       // around the world's solids
    Vec3 destination_cm; // where it expects an enemy
    bool has_destination;
    double strafe; // 1 or -1
    double heading_deg;
    int look_behind_frames; // left, of looking behind itself

    // As of the previous frame.
    Vec3 position_cm;
    int32_t health;
};

Fighter *fighter_create(const SimtraceSeat *seat, double skill)
{
    Fighter *fighter = memory_new(1, sizeof *fighter);
    const SimtraceState *state = simtrace_seat_state(seat);
    Vec3 start_cm = vec3_from_public(state->position_cm);
    *fighter = (Fighter){.aim.skill = skill,
                         .ground = {start_cm, start_cm},
                         .strafe = 1,
                         .heading_deg = state->yaw_deg,
                         .position_cm = start_cm};
    SimtraceActor actor;
    for (int32_t id = -1; simtrace_actor(seat, id = simtrace_next_actor(seat, id), &actor);)
        if (actor.blocks_pawns)
            fighter->ground =
                bounds_include(bounds_include(fighter->ground, vec3_from_public(actor.min_cm)),
                               vec3_from_public(actor.max_cm));
    return fighter;
}

Fighter *fighter_copy(const Fighter *fighter)
{
    Fighter *copy = memory_copy(fighter, sizeof *fighter);
    navigator_unshare(&copy->navigator);
    return copy;
}

void fighter_destroy(Fighter *fighter)
{
    navigator_free(&fighter->navigator);
    free(fighter);
}

static void notice_respawn_or_damage(Fighter *fighter, const SimtraceSeat *seat,
                                     const SimtraceState *state)
{
    SimtracePawn own;
    simtrace_own_pawn(seat, &own);
    if (vec3_distance(fighter->position_cm, vec3_from_public(state->position_cm)) > RESPAWN_CM) {
        fighter->has_destination = fighter->aim.sees_enemy = false;
        fighter->look_behind_frames = 0;
    } else if (own.health < fighter->health && !fighter->aim.sees_enemy &&
               !fighter->look_behind_frames) {
        fighter->look_behind_frames = LOOK_BEHIND_FRAMES;
        fighter->heading_deg = state->yaw_deg + 150 * fighter->strafe;
    }
    fighter->position_cm = vec3_from_public(state->position_cm);
    fighter->health = own.health;
}

// Anywhere, but more often near the middle.
static Vec3 random_destination(const Fighter *fighter, Random *random)
{
    Vec3 half_cm = bounds_half_size(fighter->ground), point_cm = bounds_centre(fighter->ground);
    for (int draw = 0; draw < 2; draw++) {
        point_cm.x += half_cm.x * random_between(random, -0.5, 0.5);
        point_cm.y += half_cm.y * random_between(random, -0.5, 0.5);
    }
    point_cm.z = fighter->position_cm.z;
    return point_cm;
}

static double score_position(const void *destination_cm, Vec3 position_cm, double cost_cm)
{
    (void)cost_cm;
    return -vec3_distance(*(const Vec3 *)destination_cm, position_cm);
}

static void update_route(Fighter *fighter, const SimtraceSeat *seat, const SimtraceState *state,
                         Random *random)
{
    const NavState nav = seat_nav_state(seat, state);
    Navigator *navigator = &fighter->navigator;
    if (!fighter->has_destination || navigator_has_arrived(navigator)) {
        fighter->destination_cm = random_destination(fighter, random);
        fighter->has_destination = true;
        navigator->has_route = false;
        // It was mostly stuck on other pawns, and they have moved on.
        navigator->context.stuck_positions_cm.count = 0;
    }
    if (navigator_needs_route(navigator, &nav)) {
        Bounds goal =
            bounds_around(fighter->destination_cm,
                          (Vec3){DESTINATION_REACH_CM, DESTINATION_REACH_CM, DESTINATION_REACH_CM});
        navigator_plan(navigator, &nav,
                       &(PathQuery){&goal, NODES_MAX, score_position, &fighter->destination_cm});
    }
}

static void search_for_enemy(Fighter *fighter, const SimtraceSeat *seat, const SimtraceState *state,
                             ActionNoise *action_noise, SimtraceAction *action)
{
    const NavState nav = seat_nav_state(seat, state);
    update_route(fighter, seat, state, &action_noise->random);
    Steering steering = navigator_steer(&fighter->navigator, &nav, action_noise->pause_frames == 0);
    Vec3 ahead_cm = vec3_flat(vec3_sub(steering.ahead_cm, fighter->position_cm));
    if (fighter->look_behind_frames > 0)
        fighter->look_behind_frames--;
    else if (vec3_length(ahead_cm) > LOOK_AHEAD_MIN_CM)
        fighter->heading_deg = facing_along(ahead_cm).yaw_deg;
    pawn_control_move(state, steering.move, action);
    action->jump = steering.jump;
    // The view stays still during the reaction time.
    if (!fighter->aim.sees_enemy)
        pawn_control_look(state, (Facing){0, fighter->heading_deg + action_noise->wander_deg},
                          action);
}

static bool is_walkable(const Fighter *fighter, const SimtraceState *state, Vec3 move)
{
    Terrain *terrain = fighter->navigator.context.terrain;
    if (!terrain)
        return false;
    TerrainWalk walk = terrain_walk(terrain, vec3_from_public(state->position_cm),
                                    vec3_along(fighter->position_cm, move, GROUND_PROBE_CM));
    return walk.grounded && !walk.blocked;
}

// Keeps its distance and strafes. If the enemy is lost, its last position is the next destination.
static void fight(Fighter *fighter, const SimtraceState *state, Random *random,
                  SimtraceAction *action)
{
    fighter->destination_cm = vec3_from_public(fighter->aim.enemy.position_cm);
    fighter->has_destination = true;
    fighter->navigator.has_route = false;
    fighter->look_behind_frames = 0;

    Vec3 line_cm = vec3_flat(vec3_sub(fighter->destination_cm, fighter->position_cm));
    Vec3 direction = vec3_unit(line_cm), aside = {-direction.y, direction.x, 0};
    double advance = (vec3_length(line_cm) > FAR_CM) - (vec3_length(line_cm) < CLOSE_CM);
    Vec3 move = vec3_unit(vec3_along(vec3_scale(direction, advance), aside, fighter->strafe));
    bool is_clear = is_walkable(fighter, state, move);
    if (is_clear)
        pawn_control_move(state, move, action);
    if (!is_clear || random_chance(random, STRAFE_SWITCH_CHANCE))
        fighter->strafe = -fighter->strafe;
}

SimtraceAction fighter_decide(Fighter *fighter, const SimtraceSeat *seat,
                              const SimtraceState *state, ActionNoise *action_noise)
{
    SimtraceAction action = {0};
    seat_update_movers(seat, &fighter->navigator.movers);
    notice_respawn_or_damage(fighter, seat, state);
    if (aim_at_pawns(&fighter->aim, seat, state, action_noise, &action))
        fight(fighter, state, &action_noise->random, &action);
    else
        search_for_enemy(fighter, seat, state, action_noise, &action);
    return action;
}
