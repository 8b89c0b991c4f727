#include "client/play/game.h"

#include "client/lib/client.h"
#include "client/play/hud.h"
#include "common/base/text.h"
#include "common/sim/world.h"
#include "proto/messages/script_event_format.h"

#define RESIZE_SETTLE_NS (200 * NS_PER_MS)
#define RESULT_NS NS_PER_S
// After a stall, a stick has not been where it is for the whole time.
#define STICK_TIME_MAX_S 0.1

// Episodes

static void fail(Game *game, ErrorKind kind, const char *message)
{
    if (game->error.kind == ERROR_NONE)
        error_set(&game->error, kind, "%s", message);
    game->is_quitting = true;
}

static void join(Game *game)
{
    char settings[SETTINGS_SIZE];
    game->stats = (PlayStats){0};
    play_stats_describe(&game->stats, &game->plan.input_settings,
                        &(Image){.width = game->view_width, .height = game->view_height}, settings);
    SimtraceJoinOptions options = game->plan.join;
    options.seed = game->seed;
    options.pace = SIMTRACE_PACE_REALTIME;
    options.lead = LOCAL_PLAYER_LEAD;
    options.human = options.notes = true;
    options.settings = settings;

    SimtraceError error;
    const char *token = game->plan.resume_token;
    game->plan.resume_token = NULL;
    game->seat = NULL;
    if (simtrace_set_fov(game->client, game->plan.camera.fov_deg, &error))
        game->seat = token ? client_resume(game->client, &options, token, &error)
                           : simtrace_join(game->client, &options, &error);
    game->teams = 0;
    game->open_seats += game->seat != NULL;
    game->seat_has_old_view = false;
    game->phase = game->seat ? GAME_JOINING : GAME_SAVING;
    if (!game->seat)
        fail(game, error.wrong_call ? ERROR_INPUT : ERROR_FAILED, error.message);
}

static void join_if_wanted(Game *game)
{
    game->phase = GAME_SAVING;
    if (!game->is_quitting && (game->plan.episodes == 0 || game->played < game->plan.episodes))
        join(game);
}

static void next_episode(Game *game)
{
    game->played += game->local_player.is_playing;
    if (!game->plan.join.from_episode_id &&
        (game->local_player.is_playing || game->wants_next_seed))
        game->seed = game->seed == INT64_MAX ? 0 : game->seed + 1;
    game->local_player.is_playing = game->has_begun = game->wants_next_seed = false;
    game->seat = game->local_player.seat = NULL;
    join_if_wanted(game);
}

static void note_loss(Game *game, const SimtraceSeat *seat)
{
    if (game->has_lost_episode || seat->next_action_frame == 0)
        return;
    game->has_lost_episode = true;
    game->lost_seed = seat->join.setup.seed;
}

// Whoever goes on from here plays a lost episode again.
static void finish(Game *game)
{
    list_for_each (seat, &game->client->seats, SimtraceSeat, link)
        if (!seat->closed.code[0])
            note_loss(game, seat);
    if (game->has_lost_episode)
        game->seed = game->lost_seed;
    game->phase = GAME_OVER;
}

static void leave(Game *game)
{
    if (game->seat)
        game->phase = GAME_LEAVING;
}

static void start_if_wanted(Game *game)
{
    if (game->phase == GAME_READY && game->wants_start && simtrace_is_connected(game->client)) {
        game->phase = GAME_PLAYING;
        game->has_begun = true;
        game->wants_start = false;
    }
}

void game_start(Game *game, SimtraceClient *client, const GamePlan *plan, const Screen *screen)
{
    *game = (Game){
        .client = client,
        .plan = *plan,
        .seed = plan->join.seed,
        .played = plan->played,
        .view_width = screen->image.width,
        .view_height = screen->image.height,
    };
    join_if_wanted(game);
}

void game_free(Game *game)
{
    array_free(&game->saved);
    local_player_free(&game->local_player);
}

// The player

void game_choose_scenario(Game *game, const char *scenario)
{
    if (game->has_begun)
        return;
    game->plan.join.scenario = scenario;
    game->result = (EpisodeResult){0};
    game->ending = (Ending){0};
    leave(game);
}

bool game_is_showing_result(const Game *game)
{
    return game->updated_ns < game->result_until_ns;
}

void game_take_mouse(Game *game)
{
    game->has_mouse = true;
    game->double_click_until_ns = client_now_ns(game->client) + DOUBLE_CLICK_NS;
    if (game_is_paused(game))
        simtrace_unpause(game->seat);
}

static void ask_to_start(Game *game)
{
    game->has_mouse = true;
    game->wants_start = game->phase != GAME_PLAYING && !game_is_showing_result(game);
    if (game_is_paused(game))
        simtrace_unpause(game->seat);
    start_if_wanted(game);
}

static void quit(Game *game)
{
    bool has_unsaved = game->has_begun || game->open_seats > (game->seat != NULL);
    if (!simtrace_is_connected(game->client) && (game->is_quitting || !has_unsaved)) {
        if (has_unsaved)
            fail(game, ERROR_FAILED, "you left while the server was out of reach");
        server_connection_give_up(&game->client->link);
        finish(game);
    } else {
        leave(game);
    }
    game->is_quitting = true;
}

// A click that starts the world, or takes the mouse back, was not meant as a shot. Nor was the
// second half of a double click.
static void click(Game *game, Button button)
{
    bool is_mouse = button == BUTTON_MOUSE;
    if (is_mouse && game->has_mouse && game->phase != GAME_READY &&
        client_now_ns(game->client) < game->double_click_until_ns)
        return;
    if (game->phase == GAME_PLAYING && game->has_mouse)
        controls_fire(&game->local_player.controls);
    else if (is_mouse && !game_is_showing_result(game))
        game_take_mouse(game);
    ask_to_start(game);
}

static void press(Game *game, Button button)
{
    bool is_playing = game->phase == GAME_PLAYING;
    if (button == BUTTON_ESCAPE) {
        quit(game);
    } else if ((button == BUTTON_R || button == BUTTON_PAD_NORTH) && !game->plan.round_title &&
               (is_playing || game->phase == GAME_READY)) {
        game->wants_next_seed = true;
        leave(game);
    } else if (button == BUTTON_SPACE || button == BUTTON_PAD_SOUTH) {
        ask_to_start(game);
        if (game->phase == GAME_PLAYING)
            controls_jump(&game->local_player.controls);
    } else if (button == BUTTON_MOUSE || button == BUTTON_PAD_TRIGGER) {
        click(game, button);
    }
}

const ButtonSet *game_buttons(const Game *game)
{
    static const ButtonSet NONE;
    const SimtraceSeat *seat = game->local_player.seat;
    return seat && seat->buttons ? seat->buttons : &NONE;
}

// Like a step, one of the scenario's buttons starts the world, and counts.
static void track_buttons(Game *game, const InputEvent *input_event)
{
    Controls *controls = &game->local_player.controls;
    game->is_down[input_event->button] = input_event->kind == INPUT_EVENT_PRESS;
    uint32_t held = input_settings_buttons(game_buttons(game), game->is_down);
    if (held & ~controls->buttons_held)
        ask_to_start(game);
    controls_set_buttons(controls, held);
}

// The key may have gone down while the game had no focus. It starts nothing, and is no tap.
static void hold(Game *game, Button button)
{
    Controls *controls = &game->local_player.controls;
    game->is_down[button] = true;
    input_settings_hold_walk(controls, game->is_down);
    controls->buttons_held = input_settings_buttons(game_buttons(game), game->is_down);
}

// A stick that is still held from the last episode starts nothing, just as a held key does not.
static void tilt(Game *game, const InputEvent *input_event)
{
    Controls *controls = &game->local_player.controls;
    Tilt now = input_settings_tilt(&game->plan.input_settings, input_event),
         before = game->look_stick;
    if (input_event->kind == INPUT_EVENT_LOOK_STICK) {
        game->look_stick = now;
    } else {
        before = (Tilt){controls->stick_right, -controls->stick_forward};
        controls_set_stick(controls, now.right, -now.down);
    }
    if (before.right == 0 && before.down == 0 && (now.right != 0 || now.down != 0))
        ask_to_start(game);
}

static void turn(Game *game, LookDelta by)
{
    if (game->phase == GAME_PLAYING && !game_is_paused(game))
        controls_turn(&game->local_player.controls, by.right_deg, by.down_deg);
}

void game_pause(Game *game)
{
    // A stick stays as it is: it reports its return to rest even without the focus.
    Controls *controls = &game->local_player.controls;
    double stick_right = controls->stick_right, stick_forward = controls->stick_forward;
    controls_release(controls);
    controls_set_stick(controls, stick_right, stick_forward);
    memset(game->is_down, 0, sizeof game->is_down);
    game->has_mouse = game->wants_start = false;
    if (game->has_begun) {
        controls_clear_pending(controls);
        simtrace_pause(game->seat);
        simtrace_flush(game->client);
    }
}

bool game_is_paused(const Game *game)
{
    return game->phase == GAME_PLAYING && game->seat->is_paused;
}

void game_handle_input(Game *game, const InputEvent *input_event)
{
    bool is_walk = input_settings_walk(&game->local_player.controls, input_event);
    switch (input_event->kind) {
    case INPUT_EVENT_PRESS:
        is_walk ? ask_to_start(game) : press(game, input_event->button);
        track_buttons(game, input_event);
        break;
    case INPUT_EVENT_RELEASE:
        track_buttons(game, input_event);
        break;
    case INPUT_EVENT_MOTION:
        if (game->has_mouse)
            turn(game, input_settings_mouse_turn(&game->plan.input_settings, input_event));
        break;
    case INPUT_EVENT_MOVE_STICK:
    case INPUT_EVENT_LOOK_STICK:
        tilt(game, input_event);
        break;
    case INPUT_EVENT_FOCUS_LOST:
        game_pause(game);
        break;
    case INPUT_EVENT_CLOSE:
        quit(game);
        break;
    case INPUT_EVENT_REPEAT:
        hold(game, input_event->button);
        break;
    }
}

// The server

// Whether it is an earlier game's, which was over before this one could take it.
static bool was_missed(const SimtraceSeat *seat)
{
    return seat->is_resumed && !seat->has_state;
}

static const char *describe_failure(const SimtraceOutcome *outcome)
{
    if (text_equal(outcome->code, "unknown_token"))
        return "the server was restarted";
    return *outcome->message ? outcome->message : outcome->code;
}

static void on_closed(Game *game, const SimtraceSeat *seat, const SimtraceOutcome *outcome)
{
    game->open_seats--;
    if (outcome->saved) {
        SavedEpisode saved = {
            .seed = was_missed(seat) ? game->seed : seat->joined.seed,
            .frame_count = outcome->frame_count,
            .filled_frames = outcome->filled_frames,
            .result = episode_result_of(seat, game->ended_teams),
        };
        TEXT_COPY(saved.episode_id, seat->closed.episode_id);
        TEXT_COPY(saved.end_reason, outcome->end_reason);
        array_push(&game->saved, saved);
        game->saved_ns = game->updated_ns;
    }
    if (was_missed(seat)) {
        game->local_player.is_playing = outcome->saved; // so that it counts
        return;
    }
    if (!outcome->saved && !text_equal(outcome->code, "empty"))
        note_loss(game, seat);
    // Nobody should play on while their episodes are being lost.
    bool is_ok = outcome->saved ? !*outcome->message : text_equal(outcome->code, "empty");
    if (!is_ok) {
        fail(game, text_equal(outcome->code, "invalid") ? ERROR_INPUT : ERROR_FAILED,
             describe_failure(outcome));
        leave(game);
    }
}

static void on_script_event(Game *game, SimtraceNote note)
{
    ScriptMessage *message = text_equal(note.name, "log") ? &game->printed : &game->reloaded;
    if (script_event_describe(note.name, note.data, message->text, sizeof message->text)) {
        message->received_ns = game->updated_ns;
    } else if (!text_equal(note.name, SCRIPT_EVENT_PAUSE) &&
               !text_equal(note.name, SCRIPT_EVENT_CONTACT)) {
        TEXT_COPY(game->event.text, note.name);
        text_make_printable(game->event.text);
        game->event.received_ns = game->updated_ns;
    }
}

// A pawn that dies may respawn within the frame, so only the script event shows the death.
static void update_combat_state(Game *game, const SimtraceEvent *event)
{
    SimtracePawn own;
    if (event->type == SIMTRACE_EVENT_NOTE && text_equal(event->note.name, "death")) {
        game->died_ns = game->hurt_ns = game->updated_ns;
    } else if (event->type == SIMTRACE_EVENT_NOTE && text_equal(event->note.name, "kill")) {
        game->killed_ns = game->updated_ns;
    } else if (event->type == SIMTRACE_EVENT_STATE && simtrace_own_pawn(game->seat, &own)) {
        if (game->local_player.seat && own.health < game->health)
            game->hurt_ns = game->updated_ns;
        game->health = own.health;
        array_for_each (pawn, &game->seat->latest_snapshot.pawns)
            game->teams = MAX(game->teams, pawn->team);
    }
}

static void on_ended(Game *game)
{
    // A world that is asked for again, unplayed, has no result to show.
    if (game->has_begun) {
        game->ending = hud_ending_of(game->seat);
        game->result = episode_result_of(game->seat, game->teams);
        game->ended_teams = game->teams;
        game->result_until_ns = game->result.text[0] ? game->updated_ns + RESULT_NS : 0;
    }
    next_episode(game);
}

static void on_first_state(Game *game)
{
    LocalPlayer *local_player = &game->local_player;
    local_player_start(local_player, game->seat);
    local_player->controls.buttons_sent = 0;
    local_player->controls.buttons_held = input_settings_buttons(game_buttons(game), game->is_down);
    TEXT_COPY(game->scenario, simtrace_seat_scenario(game->seat));
    // An episode that was under way before this game comes paused.
    game->has_begun = local_player->is_playing = game->seat->is_paused;
    if (game->phase == GAME_JOINING)
        game->phase = game->has_begun ? GAME_PLAYING : GAME_READY;
}

static void handle_event(Game *game, const SimtraceEvent *event)
{
    if (event->type == SIMTRACE_EVENT_CLOSED)
        on_closed(game, event->seat, &event->outcome);
    if (event->seat != game->seat)
        return;
    update_combat_state(game, event);
    if (event->type == SIMTRACE_EVENT_NOTE)
        on_script_event(game, event->note);
    else if (event->type == SIMTRACE_EVENT_STATE && !game->local_player.seat)
        on_first_state(game);
    else if (event->type == SIMTRACE_EVENT_CLOSED ||
             (event->type == SIMTRACE_EVENT_ENDED && !was_missed(game->seat)))
        on_ended(game);
}

static void poll_events(Game *game)
{
    SimtraceEvent event;
    SimtraceError error;
    while (game->open_seats > 0) {
        if (!simtrace_poll(game->client, 0, &event, &error)) {
            fail(game, ERROR_FAILED, error.message);
            break;
        }
        if (event.type == SIMTRACE_EVENT_NONE)
            return;
        handle_event(game, &event);
    }
    finish(game);
}

// An episode's settings have the view's size, so a world that has not started is asked for again.
static void track_view_size(Game *game, const Image *view)
{
    if (view->width != game->view_width || view->height != game->view_height) {
        game->view_width = view->width;
        game->view_height = view->height;
        game->seat_has_old_view = true;
        game->resized_ns = game->updated_ns;
    }
    if (game->phase == GAME_READY && game->seat_has_old_view &&
        game->updated_ns - game->resized_ns > RESIZE_SETTLE_NS)
        leave(game);
}

// What the player did just before leaving still belongs to the episode.
static void finish_leaving(Game *game)
{
    if (game->has_begun && !game->seat->is_paused && simtrace_is_connected(game->client) &&
        !controls_are_drained(&game->local_player.controls))
        local_player_update(&game->local_player);
    else
        simtrace_abort(game->seat);
}

static void update_stats(Game *game, const Screen *screen)
{
    bool is_playing = game->phase == GAME_PLAYING && !game_is_paused(game);
    bool has_new_mouse = is_playing && screen->mouse_mode > game->stats.mouse_mode;
    if (has_new_mouse)
        game->stats.mouse_mode = screen->mouse_mode;
    if (!play_stats_add_display_frame(&game->stats, is_playing, game->updated_ns,
                                      simtrace_ping_ms(game->client)) &&
        !has_new_mouse)
        return;
    char settings[SETTINGS_SIZE];
    play_stats_describe(&game->stats, &game->plan.input_settings, &screen->image, settings);
    client_seat_set_settings(game->seat, settings);
}

bool game_update(Game *game, const Screen *screen)
{
    int64_t now_ns = client_now_ns(game->client);
    double elapsed_s = lesser((double)(now_ns - game->updated_ns) / NS_PER_S, STICK_TIME_MAX_S);
    game->updated_ns = now_ns;
    turn(game, input_settings_stick_turn(&game->plan.input_settings, game->look_stick, elapsed_s));
    if (game->phase != GAME_OVER)
        poll_events(game);
    if (game_is_showing_result(game))
        controls_clear_pending(&game->local_player.controls);
    start_if_wanted(game);
    track_view_size(game, &screen->image);
    update_stats(game, screen);
    if (game->phase == GAME_PLAYING)
        local_player_update(&game->local_player);
    else if (game->phase == GAME_LEAVING)
        finish_leaving(game);
    simtrace_flush(game->client);
    return game->phase != GAME_OVER;
}
