#include "client/bot/bot_random.h"

#include "client/bot/seat_navigation.h"

typedef enum Activity {
    ACTIVITY_FIDGET,  // random keys, into whatever is there
    ACTIVITY_TRAVEL,  // to somewhere far from the remembered views
    ACTIVITY_RETURN,  // to one of them
    ACTIVITY_REVISIT, // looks the way that it looked then
} Activity;

#define VIEWS_MAX 64

typedef struct View {
    Vec3 position_cm;
    Facing facing;
} View;

// A quick turn, whose speed rises and falls.
typedef struct Flick {
    Facing turn;
    int frame, frames;
} Flick;

struct RandomBot {
    Navigator navigator;
    Activity activity;
    int activity_frames; // left, as are the other counts of frames
    View views[VIEWS_MAX], destination;
    size_t view_count; // so far: the oldest are overwritten
    uint64_t bonus_seed;
    Vec3 safe_cm; // where it last stood with no fall ahead

    int forward, right, key_frames;
    double drift_deg, pitch_deg; // the mouse's slow turn in a frame, and the pitch that it tends to
    Flick flick;
    int burst_frames;
    int button_frames[SIMTRACE_BUTTONS_MAX];
};

RandomBot *random_bot_create(void)
{
    return memory_new(1, sizeof(RandomBot));
}

RandomBot *random_bot_copy(const RandomBot *bot)
{
    RandomBot *copy = memory_copy(bot, sizeof *bot);
    navigator_unshare(&copy->navigator);
    return copy;
}

void random_bot_destroy(RandomBot *bot)
{
    navigator_free(&bot->navigator);
    free(bot);
}

static int frames_between(Random *random, int low, int high)
{
    return (int)random_between(random, low, high + 1);
}

// Activities

#define TRAVEL_CHANCE 0.6 // after fidgeting; otherwise it returns
#define TRAVEL_NODES_MAX 400
#define RETURN_NODES_MAX 1500
#define NOVELTY_MAX_CM 1200.0
#define RANDOM_BONUS_CM 400.0
#define BONUS_CELL_CM 250.0
#define RETURN_MIN_CM 300.0
#define RETURN_REACH_CM 40.0
#define WALK_FRAMES_MAX 150
#define REVISIT_FRAMES 20

static size_t kept_views(const RandomBot *bot)
{
    return MIN(bot->view_count, VIEWS_MAX);
}

static double score_novelty(const void *object, Vec3 position_cm, double cost_cm)
{
    (void)cost_cm;
    const RandomBot *bot = object;
    double nearest_cm = NOVELTY_MAX_CM;
    for (size_t i = 0; i < kept_views(bot); i++)
        nearest_cm = lesser(nearest_cm, vec3_distance(bot->views[i].position_cm, position_cm));
    int64_t cell = (int64_t)floor(position_cm.x / BONUS_CELL_CM) * 1000003 +
                   (int64_t)floor(position_cm.y / BONUS_CELL_CM);
    Random bonus = random_seeded(bot->bonus_seed, (uint64_t)cell);
    return nearest_cm + random_between(&bonus, 0, RANDOM_BONUS_CM);
}

static void start_walk(RandomBot *bot, const NavState *state, Random *random)
{
    bot->destination = bot->views[random_next(random) % kept_views(bot)];
    bot->bonus_seed = random_next(random);
    bool returns =
        !random_chance(random, TRAVEL_CHANCE) &&
        vec3_distance(bot->destination.position_cm, state->pawn.position_cm) > RETURN_MIN_CM;
    Bounds goal = bounds_around(bot->destination.position_cm,
                                (Vec3){RETURN_REACH_CM, RETURN_REACH_CM, RETURN_REACH_CM});
    PathQuery travel = {.nodes_max = TRAVEL_NODES_MAX, .score_cm = score_novelty, .object = bot};
    PathQuery back = {.goal = &goal, .nodes_max = RETURN_NODES_MAX};
    navigator_plan(&bot->navigator, state, returns ? &back : &travel);
    bot->activity = returns ? ACTIVITY_RETURN : ACTIVITY_TRAVEL;
    bot->activity_frames = WALK_FRAMES_MAX;
}

static void update_activity(RandomBot *bot, const NavState *state, Random *random)
{
    Navigator *navigator = &bot->navigator;
    const PawnState *pawn = &state->pawn;
    bool is_walking = bot->activity == ACTIVITY_TRAVEL || bot->activity == ACTIVITY_RETURN;
    bool has_arrived = is_walking && navigator_has_arrived(navigator);
    bool is_over =
        --bot->activity_frames <= 0 || has_arrived || (is_walking && !navigator->has_route);
    if (navigator->context.terrain && (!is_over || !pawn->grounded))
        return;
    if (bot->activity == ACTIVITY_RETURN && has_arrived) {
        bot->activity = ACTIVITY_REVISIT;
        bot->activity_frames = REVISIT_FRAMES;
        return;
    }
    bot->views[bot->view_count++ % VIEWS_MAX] =
        (View){pawn->position_cm, {pawn->pitch_deg, pawn->yaw_deg}};
    bool is_first = !navigator->context.terrain;
    if (bot->activity == ACTIVITY_FIDGET)
        start_walk(bot, state, random);
    if (is_first)
        bot->safe_cm = pawn->position_cm;
    if (is_first || is_walking || bot->activity == ACTIVITY_REVISIT) {
        bot->activity = ACTIVITY_FIDGET;
        bot->activity_frames = frames_between(random, 45, 180);
    }
}

// Keys and mouse

#define FLICK_CHANCE 0.03 // in each frame, as are the other chances
#define FLICK_MAX_DEG 120.0
#define LOOK_MAX_UNITS 4.0 // an environment's default limit
#define DRIFT_STEP_DEG 0.7
#define DRIFT_DECAY 0.9
#define PITCH_CHANGE_CHANCE 0.03
#define PITCH_FRACTION 0.1 // of the way to `pitch_deg`, each frame
#define JUMP_CHANCE 0.02
#define BURST_CHANCE 0.012
#define BURST_INTERVAL_FRAMES 4
#define BUTTON_CHANCE 0.02

static void hold_keys(RandomBot *bot, Random *random, SimtraceAction *action)
{
    static const int FORWARD[] = {1, 1, 1, 0, 0, 0, -1, -1}, RIGHT[] = {0, 0, 1, -1};
    if (--bot->key_frames <= 0) {
        bot->forward = FORWARD[random_next(random) % COUNT_OF(FORWARD)];
        bot->right = RIGHT[random_next(random) % COUNT_OF(RIGHT)];
        bot->key_frames = frames_between(random, 4, 30);
    }
    action->move_forward = (float)bot->forward;
    action->move_right = (float)bot->right;
}

// The nearest of the eight directions that keys give.
static void round_to_keys(SimtraceAction *action)
{
    const float sine_22_deg = 0.38F;
    float least = sine_22_deg * sqrtf(action->move_forward * action->move_forward +
                                      action->move_right * action->move_right);
    action->move_forward =
        (float)((action->move_forward > least) - (action->move_forward < -least));
    action->move_right = (float)((action->move_right > least) - (action->move_right < -least));
}

static void move_mouse(RandomBot *bot, const SimtraceState *state, Random *random,
                       SimtraceAction *action)
{
    Flick *flick = &bot->flick;
    if (flick->frame == flick->frames && random_chance(random, FLICK_CHANCE)) {
        double yaw_deg = random_between(random, -FLICK_MAX_DEG, FLICK_MAX_DEG);
        double pitch_deg = random_between(random, -15, 15);
        *flick = (Flick){{pitch_deg, yaw_deg}, 0, 4 + (int)(fabs(yaw_deg) / 8)};
    }
    Facing turn = {(bot->pitch_deg - wrap_180_deg(state->pitch_deg)) * PITCH_FRACTION,
                   bot->drift_deg};
    if (flick->frame < flick->frames) {
        double time = (flick->frame++ + 0.5) / flick->frames;
        double share = 6 * time * (1 - time) / flick->frames;
        turn.yaw_deg += share * flick->turn.yaw_deg;
        turn.pitch_deg += share * flick->turn.pitch_deg;
    }
    action->look_yaw = (float)(turn.yaw_deg / PAWN_CONTROL_LOOK_DEG_PER_UNIT);
    action->look_pitch = (float)(-turn.pitch_deg / PAWN_CONTROL_LOOK_DEG_PER_UNIT);
}

static void update_hand(RandomBot *bot, Random *random)
{
    bot->drift_deg =
        bot->drift_deg * DRIFT_DECAY + random_between(random, -DRIFT_STEP_DEG, DRIFT_STEP_DEG);
    if (random_chance(random, PITCH_CHANGE_CHANCE)) {
        bot->pitch_deg = random_between(random, -25, 15);
        bot->pitch_deg += random_between(random, -15, 15);
    }
}

static void press_buttons(RandomBot *bot, const SimtraceSeat *seat, Random *random, BotInput *input)
{
    if (bot->burst_frames == 0 && random_chance(random, BURST_CHANCE))
        bot->burst_frames = 1 + BURST_INTERVAL_FRAMES * frames_between(random, 0, 4);
    if (bot->burst_frames > 0)
        input->action.fire = --bot->burst_frames % BURST_INTERVAL_FRAMES == 0;
    for (int i = 0; i < simtrace_seat_button_count(seat); i++) {
        if (bot->button_frames[i] > 0) {
            bot->button_frames[i]--;
            input->buttons |= 1U << i;
        } else if (random_chance(random, BUTTON_CHANCE)) {
            bot->button_frames[i] = frames_between(random, 2, 8);
        }
    }
}

// Keeping off fatal drops

#define HOLD_FRAMES 4  // that the keys are tried for,
#define BRAKE_FRAMES 3 // before they are let go
#define FLIGHT_FRAMES_MAX 50
#define DROP_MAX_CM 300.0

static bool lands_safely(const RandomBot *bot, PawnState pawn, const SimtraceAction *keys)
{
    Action action = {.axes = {keys->move_right, keys->move_forward}, .jump = keys->jump};
    for (int frame = 0, on_ground = 0; frame < FLIGHT_FRAMES_MAX; frame++) {
        terrain_step(bot->navigator.context.terrain, &pawn, &action);
        action.jump = false;
        on_ground += pawn.grounded;
        if (pawn.position_cm.z < bot->safe_cm.z - DROP_MAX_CM)
            return false;
        if (on_ground == HOLD_FRAMES)
            action = (Action){0};
        if (on_ground == HOLD_FRAMES + BRAKE_FRAMES)
            return true;
    }
    return pawn.grounded;
}

static void avoid_falling(RandomBot *bot, const SimtraceState *state, const PawnState *pawn,
                          SimtraceAction *action)
{
    if (lands_safely(bot, *pawn, action)) {
        bot->safe_cm = pawn->grounded ? pawn->position_cm : bot->safe_cm;
        return;
    }
    action->jump = false;
    action->move_forward = action->move_right = 0;
    bot->key_frames = 0;
    if (!lands_safely(bot, *pawn, action))
        pawn_control_move(state, jump_steer(pawn, bot->safe_cm), action);
}

BotInput random_bot_decide(RandomBot *bot, const SimtraceSeat *seat, const SimtraceState *state,
                           Random *random)
{
    BotInput input = {0};
    SimtraceAction *action = &input.action;
    NavState nav = seat_nav_state(seat, state);
    seat_update_movers(seat, &bot->navigator.movers);
    update_activity(bot, &nav, random);
    update_hand(bot, random);
    press_buttons(bot, seat, random, &input);

    Steering steering = {0};
    if (bot->activity == ACTIVITY_FIDGET) {
        hold_keys(bot, random, action);
        move_mouse(bot, state, random, action);
    } else if (bot->activity == ACTIVITY_REVISIT) {
        pawn_control_look(state, bot->destination.facing, action);
    } else {
        steering = navigator_steer(&bot->navigator, &nav, 1);
        Vec3 ahead_cm = vec3_sub(steering.ahead_cm, nav.pawn.position_cm);
        pawn_control_move(state, steering.move, action);
        if (vec3_length(vec3_flat(ahead_cm)) > CAPSULE_RADIUS_CM)
            pawn_control_look(
                state,
                (Facing){bot->pitch_deg, facing_along(ahead_cm).yaw_deg + 8 * bot->drift_deg},
                action);
        round_to_keys(action);
    }
    action->jump =
        steering.jump || (bot->activity == ACTIVITY_FIDGET && random_chance(random, JUMP_CHANCE));
    action->look_yaw = (float)clamp(action->look_yaw, -LOOK_MAX_UNITS, LOOK_MAX_UNITS);
    if (steering.is_precise)
        pawn_control_move(state, steering.move, action);
    else
        avoid_falling(bot, state, &nav.pawn, action);
    return input;
}
