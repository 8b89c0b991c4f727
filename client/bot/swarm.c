#include "client/bot/swarm.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/hash.h"
#include "common/base/list.h"
#include "common/base/maths.h"
#include "common/base/text.h"

#define FIRST_GUESS_FRAMES 165 // an episode's length, until some have been played
#define EVENTS_PER_PLAY 1024
#define WAIT_MS 50
// A realtime bot acts when a state comes, while its seat is in the cache. Each round finds those
// that have gone without one for a while.
#define ROUND_MS 16
#define QUIET_MS 40
// A fifth of a second, which rides out the pauses of a busy machine.
#define REALTIME_LEAD 6
// Episodes that start together end together, and building thousands of worlds at once makes ticks
// late. So realtime bots beyond the first arrive over a few seconds.
#define REALTIME_BOTS_AT_FIRST 256
#define REALTIME_BOTS_PER_ROUND 16

// One episode, until it is closed.
typedef struct Player {
    Link link; // while it is playing
    SimtraceSeat *seat;
    int64_t seed;
    Bot *bot;        // once it has acted
    int64_t turn_ns; // of its latest turn in real time; `playing` is in this order
} Player;

struct Swarm {
    SwarmPlan plan;
    const char *scenario; // as far as it is known before joining
    SimtraceClient *client;
    SwarmTotals totals;
    int64_t seeds_used;
    int64_t match_size; // 0 until the first seat has learnt it
    BotKind bot;        // likewise
    Map saved_matches;  // by the hash of their ids
    List playing, saving;
    int64_t ended_episodes, ended_frames;
    int64_t now_ns, next_round_ns, bots_yet_to_arrive;
    bool winding_down;
    Error error;
    SwarmScriptError *script_error; // if that is the error
};

// Adds a member to a JSON object that has some.
static void add_setting(char settings[BOT_SETTINGS_SIZE], const char *name, int64_t value)
{
    size_t end = strlen(settings) - 1;
    text_format(settings + end, BOT_SETTINGS_SIZE - end, ",\"%s\":%" PRId64 "}", name, value);
}

void swarm_settings(const SwarmPlan *plan, const char *scenario, char settings[BOT_SETTINGS_SIZE])
{
    // A branch's scenario is not known until it has joined.
    BotKind kind = plan->join.from_episode_id ? plan->bot : bot_kind_for(plan->bot, scenario);
    char skill[40] = "";
    if (kind == BOT_FIGHTER || (kind == BOT_AUTO && plan->skill != BOT_SKILL_DEFAULT))
        TEXT_FORMAT(skill, ",\"skill\":%.15g", without_negative_zero(plan->skill));
    text_format(settings, BOT_SETTINGS_SIZE, "{\"bot\":\"%s\",\"noise\":%.15g%s}", BOT_NAMES[kind],
                without_negative_zero(plan->noise), skill);
    if (plan->join.match_size)
        add_setting(settings, "match_size", plan->join.match_size);
}

static bool take_error(const SimtraceError *from, Error *error)
{
    error_set(error, from->wrong_call ? ERROR_INPUT : ERROR_FAILED, "%s", from->message);
    return false;
}

// Only the first failure is kept: the rest tend to follow from it.
static void fail(Swarm *swarm, const SimtraceError *cause)
{
    if (swarm->error.kind == ERROR_NONE)
        take_error(cause, &swarm->error);
    swarm->winding_down = true;
}

static void fail_if_script_has(Swarm *swarm, const SimtraceSeat *seat)
{
    SimtraceScriptError cause;
    if (swarm->plan.ignores_script_errors || swarm->error.kind != ERROR_NONE ||
        !simtrace_seat_script_error(seat, &cause))
        return;
    SwarmScriptError *kept = swarm->script_error = memory_new(1, sizeof *kept);
    *kept = (SwarmScriptError){.line = cause.line, cause.frame, cause.seed};
    TEXT_COPY(kept->file, cause.file);
    TEXT_COPY(kept->message, cause.message);
    char line[16] = "";
    if (cause.line > 0)
        TEXT_FORMAT(line, ":%d", cause.line);
    SimtraceError error = {0};
    TEXT_FORMAT(error.message,
                "a script failed with seed %" PRId64 ": %s%s: %s. Fix it, or record without it by "
                "giving --on-script-error continue",
                kept->seed, cause.file, line, cause.message);
    fail(swarm, &error);
}

static bool needs_another_seed(const Swarm *swarm)
{
    if (swarm->plan.episodes)
        return swarm->seeds_used < swarm->plan.episodes;
    // How long a match lasts is anyone's guess, and one too many is costly.
    if (swarm->match_size > 1 && !swarm->ended_episodes && swarm->playing.count > 0)
        return false;
    int64_t guess =
        swarm->ended_episodes ? swarm->ended_frames / swarm->ended_episodes : FIRST_GUESS_FRAMES;
    return swarm->totals.skipped_frames + swarm->ended_frames +
               (int64_t)swarm->playing.count * guess <
           swarm->plan.frames;
}

static void join(Swarm *swarm, int64_t seed)
{
    Player *player = memory_new(1, sizeof *player);
    SimtraceJoinOptions options = swarm->plan.join;
    options.seed = player->seed = seed;
    char settings[BOT_SETTINGS_SIZE];
    swarm_settings(&swarm->plan, swarm->scenario, settings);
    if (options.from_episode_id)
        add_setting(settings, "seed", seed);
    options.settings = settings;
    options.user_data = player;
    SimtraceError error;
    player->seat = simtrace_join(swarm->client, &options, &error);
    if (player->seat) {
        list_append(&swarm->playing, &player->link);
    } else {
        fail(swarm, &error);
        free(player);
    }
}

static int64_t seeds_left(const Swarm *swarm)
{
    return swarm->plan.episodes ? swarm->plan.episodes - swarm->seeds_used : INT64_MAX;
}

static int64_t next_seed(const Swarm *swarm)
{
    return (int64_t)((uint64_t)swarm->plan.join.seed + (uint64_t)swarm->seeds_used) & INT64_MAX;
}

// The server groups seats in the order in which they come.
static void join_together(Swarm *swarm, int64_t count)
{
    for (; count > 0 && seeds_left(swarm) > 0 && !swarm->winding_down; count--) {
        join(swarm, next_seed(swarm));
        swarm->seeds_used++;
    }
}

static int64_t group_size(const Swarm *swarm)
{
    return MAX(MIN(swarm->match_size, swarm->plan.bots), 1);
}

static bool has_room_for_group(const Swarm *swarm)
{
    if (!swarm->match_size || swarm->plan.join.match)
        return swarm->playing.count == 0;
    return (int64_t)swarm->playing.count + group_size(swarm) <=
           swarm->plan.bots - swarm->bots_yet_to_arrive;
}

static void start_episodes(Swarm *swarm)
{
    while (!swarm->winding_down && has_room_for_group(swarm) && needs_another_seed(swarm)) {
        const Map *done_seeds = swarm->plan.done_seeds;
        const DoneSeed *done = done_seeds ? map_get(done_seeds, (uint64_t)next_seed(swarm)) : NULL;
        if (done) {
            int64_t episodes = MIN(done->episodes, seeds_left(swarm));
            swarm->seeds_used += episodes;
            swarm->totals.skipped_episodes += episodes;
            swarm->totals.skipped_frames += done->frames;
        } else {
            join_together(swarm, group_size(swarm));
        }
    }
}

// The first seat has gone ahead alone. The rest of its match joins before it acts.
static void learn_match_size(Swarm *swarm, const SimtraceSeat *first)
{
    swarm->match_size = simtrace_seat_match_size(first);
    swarm->bot = bot_kind_for(swarm->plan.bot, simtrace_seat_scenario(first));
    join_together(swarm, group_size(swarm) - 1);
}

// Prediction is exact while nothing else moves. A realtime bot then plays the very episode that it
// would in lockstep, unless a frame is filled.
static void act(Swarm *swarm, Player *player)
{
    if (!swarm->match_size)
        return;
    for (int due = simtrace_seat_actions_due(player->seat); due > 0; due--) {
        if (!player->bot)
            player->bot = bot_create(swarm->bot, player->seat, player->seed, swarm->plan.noise,
                                     swarm->plan.skill);
        SimtraceState expected = simtrace_seat_predict(player->seat);
        SimtraceAction action = bot_decide(player->bot, player->seat, &expected);
        SimtraceError error;
        if (!simtrace_act(player->seat, &action, &error)) {
            fail(swarm, &error);
            simtrace_abort(player->seat);
        }
    }
}

static bool is_realtime(const Swarm *swarm)
{
    return swarm->plan.join.pace == SIMTRACE_PACE_REALTIME;
}

static void take_turn(Swarm *swarm, Player *player)
{
    act(swarm, player);
    if (is_realtime(swarm) && player->link.list == &swarm->playing) {
        player->turn_ns = swarm->now_ns;
        list_unlink(&player->link);
        list_append(&swarm->playing, &player->link);
    }
}

static Player *quietest(const Swarm *swarm, int64_t now_ns)
{
    Player *player = LIST_ITEM(swarm->playing.first, Player, link);
    return player && now_ns - player->turn_ns >= QUIET_MS * NS_PER_MS ? player : NULL;
}

// Returns how many milliseconds may pass before the next call.
static int act_by_the_clock(Swarm *swarm)
{
    int64_t now_ns = swarm->now_ns = clock_now_ns();
    if (now_ns >= swarm->next_round_ns) {
        swarm->next_round_ns = now_ns + ROUND_MS * NS_PER_MS;
        swarm->bots_yet_to_arrive = MAX(swarm->bots_yet_to_arrive - REALTIME_BOTS_PER_ROUND, 0);
        for (Player *player; (player = quietest(swarm, now_ns));)
            take_turn(swarm, player);
        simtrace_flush(swarm->client);
    }
    return (int)((swarm->next_round_ns - now_ns) / NS_PER_MS) + 1;
}

static void on_ended(Swarm *swarm, Player *player, const SimtraceEvent *event)
{
    list_unlink(&player->link);
    list_append(&swarm->saving, &player->link);
    swarm->ended_episodes++;
    swarm->ended_frames += event->state.frame + 1 - swarm->plan.join.from_frame;
    // Whatever cut this one short would do the same to the next.
    swarm->winding_down |= !event->state.last;
}

static void report_loss(Swarm *swarm, const Player *player, const SimtraceOutcome *outcome)
{
    SimtraceError error = {.wrong_call = text_equal(outcome->code, "invalid")};
    bool aborted = text_equal(outcome->end_reason, "manual_abort");
    const char *why = aborted ? "the server was stopped" : outcome->message;
    if (player->bot && !aborted)
        TEXT_FORMAT(error.message, "seed %" PRId64 ": %s", player->seed, why);
    else
        TEXT_COPY(error.message, why);
    fail(swarm, &error);
}

static void player_destroy(Player *player)
{
    bot_destroy(player->bot);
    free(player);
}

static void count_match(Swarm *swarm, const SimtraceSeat *seat)
{
    const char *id = simtrace_seat_match_id(seat);
    uint64_t key = hash_bytes(id, strlen(id), 0);
    if (simtrace_seat_match_size(seat) > 1 && !map_get(&swarm->saved_matches, key)) {
        map_put(&swarm->saved_matches, key, swarm);
        swarm->totals.matches++;
    }
}

// Others hold some of a named match's seats. This bot can have that of a fellow who got in.
static bool may_wait_for_seat(const Swarm *swarm, const SimtraceOutcome *outcome)
{
    return swarm->plan.join.match && text_equal(outcome->code, "full") && swarm->playing.count > 1;
}

static void on_closed(Swarm *swarm, Player *player, const SimtraceEvent *event)
{
    const SimtraceOutcome *outcome = &event->outcome;
    SwarmTotals *totals = &swarm->totals;
    if (outcome->saved && event->state.last) {
        totals->episodes++;
        totals->frames += outcome->frame_count - swarm->plan.join.from_frame;
        count_match(swarm, player->seat);
        totals->goals += text_equal(outcome->end_reason, "goal");
        totals->filled_frames += outcome->filled_frames;
        totals->script_failures += outcome->script_errors > 0;
        totals->images += outcome->capture_frames;
        totals->images_dropped += outcome->capture_dropped;
    }
    totals->aborted += outcome->saved && text_equal(outcome->end_reason, "manual_abort");
    if (may_wait_for_seat(swarm, outcome))
        swarm->seeds_used--;
    else if (!outcome->saved || !event->state.last || outcome->message[0])
        report_loss(swarm, player, outcome);
    list_unlink(&player->link);
    player_destroy(player);
}

static void forget_players(Swarm *swarm)
{
    list_splice(&swarm->playing, &swarm->saving);
    for (Player *player; (player = LIST_ITEM(list_pop(&swarm->playing), Player, link));)
        player_destroy(player);
}

bool swarm_play(Swarm *swarm)
{
    for (int i = 0; i < EVENTS_PER_PLAY; i++) {
        start_episodes(swarm);
        if (swarm->playing.count + swarm->saving.count == 0)
            return false;
        SimtraceEvent event;
        SimtraceError error;
        int wait_ms = is_realtime(swarm) ? act_by_the_clock(swarm) : WAIT_MS;
        if (!simtrace_poll(swarm->client, wait_ms, &event, &error)) {
            fail(swarm, &error);
            forget_players(swarm);
            return false;
        }
        if (event.type == SIMTRACE_EVENT_NONE)
            break;
        Player *player = simtrace_seat_user_data(event.seat);
        fail_if_script_has(swarm, event.seat);
        if (event.type == SIMTRACE_EVENT_STATE && !swarm->match_size)
            learn_match_size(swarm, player->seat);
        if (event.type == SIMTRACE_EVENT_STATE)
            take_turn(swarm, player);
        else if (event.type == SIMTRACE_EVENT_ENDED)
            on_ended(swarm, player, &event);
        else if (event.type == SIMTRACE_EVENT_CLOSED)
            on_closed(swarm, player, &event);
    }
    return true;
}

Swarm *swarm_connect(const SwarmPlan *plan, Error *error)
{
    SimtraceError problem;
    SimtraceClient *client = simtrace_connect(&plan->connect, &problem);
    if (!client) {
        take_error(&problem, error);
        return NULL;
    }
    int max_seats = simtrace_server_max_seats(client);
    if (MIN(plan->bots, plan->episodes ? plan->episodes : INT64_MAX) > max_seats) {
        error_set(error, ERROR_INPUT, "the server has only %d seats%s", max_seats,
                  plan->connect.invite_file
                      ? " for this invite. Use fewer bots, or ask the server's owner for more"
                      : ". Use fewer bots, or start simtraced with a higher --max-seats");
        simtrace_close(client);
        return NULL;
    }
    Swarm *swarm = memory_new(1, sizeof *swarm);
    swarm->plan = *plan;
    if (is_realtime(swarm))
        swarm->bots_yet_to_arrive = MAX(plan->bots - REALTIME_BOTS_AT_FIRST, 0);
    swarm->plan.join.lead = plan->join.pace == SIMTRACE_PACE_REALTIME ? REALTIME_LEAD : 1;
    swarm->client = client;
    swarm->scenario = plan->join.scenario && plan->join.scenario[0]
                          ? plan->join.scenario
                          : simtrace_server_scenario(client);
    return swarm;
}

void swarm_destroy(Swarm *swarm)
{
    simtrace_close(swarm->client);
    forget_players(swarm);
    map_free(&swarm->saved_matches);
    free(swarm->script_error);
    free(swarm);
}

void swarm_wind_down(Swarm *swarm, bool abort_running)
{
    if (abort_running || needs_another_seed(swarm))
        fail(swarm, &(SimtraceError){.message = "interrupted"});
    if (abort_running)
        list_for_each (player, &swarm->playing, Player, link)
            simtrace_abort(player->seat);
}

const SwarmTotals *swarm_totals(const Swarm *swarm)
{
    return &swarm->totals;
}

const SwarmScriptError *swarm_script_error(const Swarm *swarm)
{
    return swarm->script_error;
}

bool swarm_succeeded(const Swarm *swarm, Error *error)
{
    *error = swarm->error;
    return error->kind == ERROR_NONE;
}
