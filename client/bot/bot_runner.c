#include "client/bot/bot_runner.h"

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
#define IDLE_MS 40
// A fifth of a second, which absorbs the scheduling delays of a busy machine.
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
    Bot *bot;                     // once it has acted
    int64_t turn_ns;              // of its latest turn in real time; `playing` is in this order
    int32_t copied_filled_frames; // of a branch, from its parent
    bool has_stepped;
    BotChoice choice;
} Player;

struct BotRunner {
    BotPlan plan;
    const char *scenario; // as far as it is known before joining
    SimtraceClient *client;
    BotTotals totals;
    int64_t seeds_used;
    int64_t match_size; // 0 until the first seat has learnt it
    Map saved_matches;  // by the hash of their ids
    List playing, saving;
    int64_t ended_episodes, ended_frames;
    int64_t now_ns, next_round_ns, bots_yet_to_arrive;
    bool is_stopping;
    Error error;
    BotScriptError *script_error; // if that is the error
};

BotChoice bot_plan_choice(const BotPlan *plan)
{
    return (BotChoice){plan->noise, plan->skill, plan->join.match_size};
}

static bool copy_error(const SimtraceError *from, Error *error)
{
    error_set(error, from->wrong_call ? ERROR_INPUT : ERROR_FAILED, "%s", from->message);
    return false;
}

// Only the first failure is kept: the rest tend to follow from it.
static void fail(BotRunner *runner, const SimtraceError *cause)
{
    if (runner->error.kind == ERROR_NONE)
        copy_error(cause, &runner->error);
    runner->is_stopping = true;
}

static void fail_if_script_has(BotRunner *runner, const SimtraceSeat *seat)
{
    SimtraceScriptError cause;
    if (runner->plan.ignores_script_errors || runner->error.kind != ERROR_NONE ||
        !simtrace_seat_script_error(seat, &cause))
        return;
    BotScriptError *kept = runner->script_error = memory_new(1, sizeof *kept);
    *kept = (BotScriptError){.line = cause.line, cause.frame, cause.seed};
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
    fail(runner, &error);
}

static bool needs_another_seed(const BotRunner *runner)
{
    if (runner->plan.episodes)
        return runner->seeds_used < runner->plan.episodes;
    // A match's length is unknown until one has ended, and one too many is costly.
    if (runner->match_size > 1 && !runner->ended_episodes && runner->playing.count > 0)
        return false;
    int64_t guess =
        runner->ended_episodes ? runner->ended_frames / runner->ended_episodes : FIRST_GUESS_FRAMES;
    return runner->totals.skipped_frames + runner->ended_frames +
               (int64_t)runner->playing.count * guess <
           runner->plan.frames;
}

static void join(BotRunner *runner, int64_t seed)
{
    Player *player = memory_new(1, sizeof *player);
    SimtraceJoinOptions options = runner->plan.join;
    options.seed = player->seed = seed;
    char settings[BOT_SETTINGS_SIZE];
    player->choice = bot_plan_choice(&runner->plan);
    player->choice.has_seed = options.from_episode_id != NULL;
    player->choice.seed = seed;
    bot_settings_write(&player->choice, bot_kind_for(runner->plan.bot, runner->scenario), settings);
    options.settings = settings;
    options.user_data = player;
    SimtraceError error;
    if (simtrace_set_fov(runner->client, runner->plan.camera.fov_deg, &error))
        player->seat = simtrace_join(runner->client, &options, &error);
    if (player->seat) {
        list_append(&runner->playing, &player->link);
    } else {
        fail(runner, &error);
        free(player);
    }
}

static int64_t seeds_left(const BotRunner *runner)
{
    return runner->plan.episodes ? runner->plan.episodes - runner->seeds_used : INT64_MAX;
}

static int64_t next_seed(const BotRunner *runner)
{
    return (int64_t)((uint64_t)runner->plan.join.seed + (uint64_t)runner->seeds_used) & INT64_MAX;
}

// The server groups seats in the order in which they come.
static void join_together(BotRunner *runner, int64_t count)
{
    for (; count > 0 && seeds_left(runner) > 0 && !runner->is_stopping; count--) {
        join(runner, next_seed(runner));
        runner->seeds_used++;
    }
}

static int64_t group_size(const BotRunner *runner)
{
    return MAX(MIN(runner->match_size, runner->plan.bots), 1);
}

static bool has_room_for_group(const BotRunner *runner)
{
    if (!runner->match_size || runner->plan.join.match)
        return runner->playing.count == 0;
    return (int64_t)runner->playing.count + group_size(runner) <=
           runner->plan.bots - runner->bots_yet_to_arrive;
}

static void start_episodes(BotRunner *runner)
{
    while (!runner->is_stopping && has_room_for_group(runner) && needs_another_seed(runner)) {
        const Map *done_seeds = runner->plan.done_seeds;
        const DoneSeed *done = done_seeds ? map_get(done_seeds, (uint64_t)next_seed(runner)) : NULL;
        if (done) {
            int64_t episodes = MIN(done->episodes, seeds_left(runner));
            runner->seeds_used += episodes;
            runner->totals.skipped_episodes += episodes;
            runner->totals.skipped_frames += done->frames;
        } else {
            join_together(runner, group_size(runner));
        }
    }
}

// The first seat joined alone, to learn the match size. The rest of its match joins before it acts.
static void learn_match_size(BotRunner *runner, const SimtraceSeat *first)
{
    runner->match_size = simtrace_seat_match_size(first);
    join_together(runner, group_size(runner) - 1);
}

// Prediction is exact while nothing else moves. A realtime bot then plays the very episode that it
// would in lockstep, unless a frame is filled.
static void act(BotRunner *runner, Player *player)
{
    if (!runner->match_size)
        return;
    for (int due = simtrace_seat_actions_due(player->seat); due > 0; due--) {
        if (!player->bot)
            player->bot = bot_create(runner->plan.bot, player->seat, player->seed,
                                     runner->plan.noise, runner->plan.skill);
        SimtraceState expected = simtrace_seat_predict(player->seat);
        BotInput input = bot_decide(player->bot, player->seat, &expected);
        bot_settings_correct(&player->choice, player->bot, player->seat);
        SimtraceError error;
        if (!simtrace_act_with_buttons(player->seat, &input.action, input.buttons, &error)) {
            fail(runner, &error);
            simtrace_abort(player->seat);
        }
    }
}

static bool is_realtime(const BotRunner *runner)
{
    return runner->plan.join.pace == SIMTRACE_PACE_REALTIME;
}

static void take_turn(BotRunner *runner, Player *player)
{
    act(runner, player);
    if (is_realtime(runner) && player->link.list == &runner->playing) {
        player->turn_ns = runner->now_ns;
        list_unlink(&player->link);
        list_append(&runner->playing, &player->link);
    }
}

static Player *longest_idle(const BotRunner *runner, int64_t now_ns)
{
    Player *player = LIST_ITEM(runner->playing.first, Player, link);
    return player && now_ns - player->turn_ns >= IDLE_MS * NS_PER_MS ? player : NULL;
}

// Returns how many milliseconds may pass before the next call.
static int act_by_the_clock(BotRunner *runner)
{
    int64_t now_ns = runner->now_ns = clock_now_ns();
    if (now_ns >= runner->next_round_ns) {
        runner->next_round_ns = now_ns + ROUND_MS * NS_PER_MS;
        runner->bots_yet_to_arrive = MAX(runner->bots_yet_to_arrive - REALTIME_BOTS_PER_ROUND, 0);
        for (Player *player; (player = longest_idle(runner, now_ns));)
            take_turn(runner, player);
        simtrace_flush(runner->client);
    }
    return (int)((runner->next_round_ns - now_ns) / NS_PER_MS) + 1;
}

// A branch's count of filled frames starts from that of the frames which it copied.
static void note_first_step(const BotRunner *runner, Player *player, const SimtraceState *state)
{
    int32_t from_frame = runner->plan.join.from_frame;
    if (player->has_stepped || from_frame == 0 || state->frame < from_frame)
        return;
    player->has_stepped = true;
    player->copied_filled_frames = state->filled_frames - state->filled;
}

static void on_ended(BotRunner *runner, Player *player, const SimtraceEvent *event)
{
    list_unlink(&player->link);
    list_append(&runner->saving, &player->link);
    runner->ended_episodes++;
    runner->ended_frames += event->state.frame + 1 - runner->plan.join.from_frame;
    // Whatever cut this one short would do the same to the next.
    runner->is_stopping |= !event->state.last;
}

static void report_loss(BotRunner *runner, const Player *player, const SimtraceOutcome *outcome)
{
    SimtraceError error = {.wrong_call = text_equal(outcome->code, "invalid")};
    bool aborted = text_equal(outcome->end_reason, "manual_abort");
    const char *why = aborted ? "the server was stopped" : outcome->message;
    if (player->bot && !aborted)
        TEXT_FORMAT(error.message, "seed %" PRId64 ": %s", player->seed, why);
    else
        TEXT_COPY(error.message, why);
    fail(runner, &error);
}

static void player_destroy(Player *player)
{
    bot_destroy(player->bot);
    free(player);
}

static void count_match(BotRunner *runner, const SimtraceSeat *seat)
{
    const char *id = simtrace_seat_match_id(seat);
    uint64_t key = hash_bytes(id, strlen(id), 0);
    if (simtrace_seat_match_size(seat) > 1 && !map_get(&runner->saved_matches, key)) {
        map_put(&runner->saved_matches, key, runner);
        runner->totals.matches++;
    }
}

// Other clients hold some of a named match's seats. This bot can retry when one of ours leaves.
static bool may_wait_for_seat(const BotRunner *runner, const SimtraceOutcome *outcome)
{
    return runner->plan.join.match && text_equal(outcome->code, "full") &&
           runner->playing.count > 1;
}

static void count_no_route(BotTotals *totals, const Player *player, const SimtraceSeat *seat)
{
    if (!player->bot || !bot_has_no_route(player->bot) || simtrace_seat_succeeded(seat))
        return;
    if (totals->no_route++ == 0 || player->seed < totals->no_route_seed)
        totals->no_route_seed = player->seed;
}

static void on_closed(BotRunner *runner, Player *player, const SimtraceEvent *event)
{
    const SimtraceOutcome *outcome = &event->outcome;
    BotTotals *totals = &runner->totals;
    if (outcome->saved && event->state.last) {
        totals->episodes++;
        totals->frames += outcome->frame_count - runner->plan.join.from_frame;
        count_match(runner, player->seat);
        totals->goals += simtrace_seat_succeeded(event->seat);
        count_no_route(totals, player, event->seat);
        totals->filled_frames += outcome->filled_frames - player->copied_filled_frames;
        totals->script_failures += outcome->script_errors > 0;
        totals->images += outcome->capture_frames;
        totals->images_dropped += outcome->capture_dropped;
    }
    totals->aborted += outcome->saved && text_equal(outcome->end_reason, "manual_abort");
    if (may_wait_for_seat(runner, outcome))
        runner->seeds_used--;
    else if (!outcome->saved || !event->state.last || outcome->message[0])
        report_loss(runner, player, outcome);
    list_unlink(&player->link);
    player_destroy(player);
}

static void forget_players(BotRunner *runner)
{
    list_splice(&runner->playing, &runner->saving);
    for (Player *player; (player = LIST_ITEM(list_pop(&runner->playing), Player, link));)
        player_destroy(player);
}

bool bot_runner_play(BotRunner *runner)
{
    for (int i = 0; i < EVENTS_PER_PLAY; i++) {
        start_episodes(runner);
        if (runner->playing.count + runner->saving.count == 0)
            return false;
        SimtraceEvent event;
        SimtraceError error;
        int wait_ms = is_realtime(runner) ? act_by_the_clock(runner) : WAIT_MS;
        if (!simtrace_poll(runner->client, wait_ms, &event, &error)) {
            fail(runner, &error);
            forget_players(runner);
            return false;
        }
        if (event.type == SIMTRACE_EVENT_NONE)
            break;
        Player *player = simtrace_seat_user_data(event.seat);
        fail_if_script_has(runner, event.seat);
        note_first_step(runner, player, &event.state);
        if (event.type == SIMTRACE_EVENT_STATE && !runner->match_size)
            learn_match_size(runner, player->seat);
        if (event.type == SIMTRACE_EVENT_STATE)
            take_turn(runner, player);
        else if (event.type == SIMTRACE_EVENT_ENDED)
            on_ended(runner, player, &event);
        else if (event.type == SIMTRACE_EVENT_CLOSED)
            on_closed(runner, player, &event);
    }
    return true;
}

BotRunner *bot_runner_connect(const BotPlan *plan, Error *error)
{
    SimtraceError problem;
    SimtraceClient *client = simtrace_connect(&plan->connect, &problem);
    if (!client) {
        copy_error(&problem, error);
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
    BotRunner *runner = memory_new(1, sizeof *runner);
    runner->plan = *plan;
    if (is_realtime(runner))
        runner->bots_yet_to_arrive = MAX(plan->bots - REALTIME_BOTS_AT_FIRST, 0);
    runner->plan.join.lead = plan->join.pace == SIMTRACE_PACE_REALTIME ? REALTIME_LEAD : 1;
    runner->client = client;
    runner->scenario = plan->join.scenario && plan->join.scenario[0]
                           ? plan->join.scenario
                           : simtrace_server_scenario(client);
    return runner;
}

void bot_runner_destroy(BotRunner *runner)
{
    simtrace_close(runner->client);
    forget_players(runner);
    map_free(&runner->saved_matches);
    free(runner->script_error);
    free(runner);
}

void bot_runner_stop(BotRunner *runner, bool abort_running)
{
    if (abort_running || needs_another_seed(runner))
        fail(runner, &(SimtraceError){.message = "interrupted"});
    if (abort_running)
        list_for_each (player, &runner->playing, Player, link)
            simtrace_abort(player->seat);
}

const BotTotals *bot_runner_totals(const BotRunner *runner)
{
    return &runner->totals;
}

const BotScriptError *bot_runner_script_error(const BotRunner *runner)
{
    return runner->script_error;
}

bool bot_runner_succeeded(const BotRunner *runner, Error *error)
{
    *error = runner->error;
    return error->kind == ERROR_NONE;
}
