#include "client/bot/bot_fighter.h"

#include "client/bot/aim_pawns.h"
#include "client/bot/navigator.h"

#define PLACES_MAX 300
#define HUNCH_CM 150.0   // this near its hunch, it has been there
#define RESPAWN_CM 300.0 // in one frame
#define CLOSE_CM 400.0   // it backs away from an enemy that is nearer,
#define FAR_CM 800.0     // and closes in on one that is further
#define FOOTING_CM 90.0
#define SIDESTEP_CHANCE 0.04 // of changing sides, each frame
#define ALARM_FRAMES 25
#define GAZE_MIN_CM 60.0

struct Fighter {
    Navigator navigator;
    AimPawns aim;
    Bounds ground; // around the world's solids
    Vec3 hunch_cm; // where it expects an enemy
    bool has_hunch;
    double sidestep; // 1 or -1
    double heading_deg;
    int alarm_frames; // left, of looking behind itself

    // As of the previous frame.
    Vec3 position_cm;
    int32_t health;
};

Fighter *fighter_create(const SimtraceSeat *seat, double skill)
{
    Fighter *fighter = memory_new(1, sizeof *fighter);
    const SimtraceState *state = simtrace_seat_state(seat);
    Vec3 start_cm = own_vec3(state->position_cm);
    *fighter = (Fighter){.aim.skill = skill,
                         .ground = {start_cm, start_cm},
                         .sidestep = 1,
                         .heading_deg = state->yaw_deg,
                         .position_cm = start_cm};
    SimtraceActor actor;
    for (int32_t i = 0; simtrace_actor(seat, i, &actor); i++)
        if (actor.blocks_pawns)
            fighter->ground = bounds_include(
                bounds_include(fighter->ground, own_vec3(actor.min_cm)), own_vec3(actor.max_cm));
    return fighter;
}

void fighter_destroy(Fighter *fighter)
{
    navigator_free(&fighter->navigator);
    free(fighter);
}

static void take_stock(Fighter *fighter, const SimtraceSeat *seat, const SimtraceState *state)
{
    SimtracePawn own;
    simtrace_own_pawn(seat, &own);
    if (vec3_distance(fighter->position_cm, own_vec3(state->position_cm)) > RESPAWN_CM) {
        fighter->has_hunch = fighter->aim.sees_enemy = false;
        fighter->alarm_frames = 0;
    } else if (own.health < fighter->health && !fighter->aim.sees_enemy && !fighter->alarm_frames) {
        fighter->alarm_frames = ALARM_FRAMES;
        fighter->heading_deg = state->yaw_deg + 150 * fighter->sidestep;
    }
    fighter->position_cm = own_vec3(state->position_cm);
    fighter->health = own.health;
}

// Anywhere, but more often near the middle.
static Vec3 guess(const Fighter *fighter, Random *random)
{
    Vec3 half_cm = bounds_half_size(fighter->ground), guess_cm = bounds_centre(fighter->ground);
    for (int draw = 0; draw < 2; draw++) {
        guess_cm.x += half_cm.x * random_between(random, -0.5, 0.5);
        guess_cm.y += half_cm.y * random_between(random, -0.5, 0.5);
    }
    guess_cm.z = fighter->position_cm.z;
    return guess_cm;
}

static double rate_place(const void *hunch_cm, Vec3 place_cm, double cost_cm)
{
    (void)cost_cm;
    return -vec3_distance(*(const Vec3 *)hunch_cm, place_cm);
}

static void choose_way(Fighter *fighter, const SimtraceSeat *seat, const SimtraceState *state,
                       Random *random)
{
    Navigator *navigator = &fighter->navigator;
    if (!fighter->has_hunch || navigator_has_arrived(navigator)) {
        fighter->hunch_cm = guess(fighter, random);
        fighter->has_hunch = true;
        navigator->has_route = false;
        // It was mostly other pawns that held it up, and they have moved on.
        navigator->survey.troubles_cm.count = 0;
    }
    if (navigator_needs_route(navigator, state)) {
        Bounds goal = bounds_around(fighter->hunch_cm, (Vec3){HUNCH_CM, HUNCH_CM, HUNCH_CM});
        navigator_plan(navigator, seat, state,
                       &(PathQuery){&goal, NULL, PLACES_MAX, rate_place, &fighter->hunch_cm});
    }
}

static void hunt(Fighter *fighter, const SimtraceSeat *seat, const SimtraceState *state,
                 ActionNoise *action_noise, SimtraceAction *action)
{
    choose_way(fighter, seat, state, &action_noise->random);
    Steering steering =
        navigator_steer(&fighter->navigator, seat, state, action_noise->pause_frames == 0);
    Vec3 ahead_cm = vec3_flat(vec3_sub(steering.ahead_cm, fighter->position_cm));
    if (fighter->alarm_frames > 0)
        fighter->alarm_frames--;
    else if (vec3_length(ahead_cm) > GAZE_MIN_CM)
        fighter->heading_deg = facing_along(ahead_cm).yaw_deg;
    pawn_control_move(state, steering.move, action);
    action->jump = steering.jump;
    // While it takes in an enemy, its eyes stay where they are.
    if (!fighter->aim.sees_enemy)
        pawn_control_look(state, (Facing){0, fighter->heading_deg + action_noise->wander_deg},
                          action);
}

static bool has_footing(const Fighter *fighter, const SimtraceState *state, Vec3 move)
{
    SimtraceTerrain *terrain = fighter->navigator.survey.terrain;
    if (!terrain)
        return false;
    SimtraceWalk walk =
        simtrace_terrain_walk(terrain, state->position_cm,
                              public_vec3(vec3_along(fighter->position_cm, move, FOOTING_CM)));
    return walk.grounded && !walk.blocked;
}

// It keeps its distance and dodges. If the enemy gets away, it goes to where that was.
static void spar(Fighter *fighter, const SimtraceState *state, Random *random,
                 SimtraceAction *action)
{
    fighter->hunch_cm = own_vec3(fighter->aim.enemy.position_cm);
    fighter->has_hunch = true;
    fighter->navigator.has_route = false;
    fighter->alarm_frames = 0;

    Vec3 line_cm = vec3_flat(vec3_sub(fighter->hunch_cm, fighter->position_cm));
    Vec3 way = vec3_unit(line_cm), aside = {-way.y, way.x, 0};
    double advance = (vec3_length(line_cm) > FAR_CM) - (vec3_length(line_cm) < CLOSE_CM);
    Vec3 move = vec3_unit(vec3_along(vec3_scale(way, advance), aside, fighter->sidestep));
    bool is_clear = has_footing(fighter, state, move);
    if (is_clear)
        pawn_control_move(state, move, action);
    if (!is_clear || random_chance(random, SIDESTEP_CHANCE))
        fighter->sidestep = -fighter->sidestep;
}

SimtraceAction fighter_decide(Fighter *fighter, const SimtraceSeat *seat,
                              const SimtraceState *state, ActionNoise *action_noise)
{
    SimtraceAction action = {0};
    navigator_watch(&fighter->navigator, seat);
    take_stock(fighter, seat, state);
    if (aim_at_pawns(&fighter->aim, seat, state, action_noise, &action))
        spar(fighter, state, &action_noise->random, &action);
    else
        hunt(fighter, seat, state, action_noise, &action);
    return action;
}
