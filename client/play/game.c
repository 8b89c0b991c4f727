#include "client/play/game.h"

#include "client/lib/client.h"
#include "client/play/hud.h"
#include "common/base/text.h"
#include "common/sim/world.h"
#include "proto/messages/script_event_format.h"

#define RESIZE_SETTLE_NS (200 * NS_PER_MS)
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
    game->seat = simtrace_set_fov(game->client, game->plan.camera.fov_deg, &error)
                     ? simtrace_join(game->client, &options, &error)
                     : NULL;
    game->open_seats += game->seat != NULL;
    game->seat_has_old_view = false;
    game->phase = game->seat ? GAME_JOINING : GAME_SAVING;
    if (!game->seat)
        fail(game, error.wrong_call ? ERROR_INPUT : ERROR_FAILED, error.message);
}

static void next_episode(Game *game)
{
    game->played += game->local_player.is_playing;
    if (!game->plan.join.from_episode_id &&
        (game->local_player.is_playing || game->wants_next_seed))
        game->seed = game->seed == INT64_MAX ? 0 : game->seed + 1;
    game->local_player.is_playing = game->has_begun = game->wants_next_seed = false;
    game->seat = game->local_player.seat = NULL;
    game->phase = GAME_SAVING;
    if (!game->is_quitting && (game->plan.episodes == 0 || game->played < game->plan.episodes))
        join(game);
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
        .view_width = screen->image.width,
        .view_height = screen->image.height,
    };
    join(game);
}

void game_free(Game *game)
{
    array_free(&game->saved);
    local_player_free(&game->local_player);
}

// The player

static void ask_to_start(Game *game)
{
    game->has_mouse = true;
    game->wants_start = game->phase != GAME_PLAYING;
    if (game_is_paused(game))
        simtrace_unpause(game->seat);
    start_if_wanted(game);
}

static void quit(Game *game)
{
    if (game->is_quitting && !simtrace_is_connected(game->client)) {
        fail(game, ERROR_FAILED,
             "left while the server was out of reach. It keeps what it had received, as an "
             "incomplete episode");
        server_connection_give_up(&game->client->link);
        game->phase = GAME_OVER;
        return;
    }
    game->is_quitting = true;
    leave(game);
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
        // A click that starts the world, or takes the mouse back, was not meant as a shot.
        if (is_playing && game->has_mouse)
            controls_fire(&game->local_player.controls);
        ask_to_start(game);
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
    if (game->phase == GAME_PLAYING)
        controls_turn(&game->local_player.controls, by.right_deg, by.down_deg);
}

void game_pause(Game *game)
{
    controls_release(&game->local_player.controls);
    memset(game->is_down, 0, sizeof game->is_down);
    game->look_stick = (Tilt){0};
    game->has_mouse = game->wants_start = false;
    if (game->has_begun) {
        controls_clear_pending(&game->local_player.controls);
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
        break;
    }
}

// The server

static void on_closed(Game *game, const SimtraceSeat *seat, const SimtraceOutcome *outcome)
{
    game->open_seats--;
    if (outcome->saved) {
        SavedEpisode saved = {
            .seed = seat->joined.seed,
            .frame_count = outcome->frame_count,
            .filled_frames = outcome->filled_frames,
        };
        TEXT_COPY(saved.episode_id, simtrace_seat_episode_id(seat));
        TEXT_COPY(saved.end_reason, outcome->end_reason);
        array_push(&game->saved, saved);
        game->saved_ns = game->updated_ns;
    }
    // Nobody should play on while their episodes are being lost.
    bool is_ok = outcome->saved ? !*outcome->message : text_equal(outcome->code, "empty");
    if (!is_ok) {
        fail(game, text_equal(outcome->code, "invalid") ? ERROR_INPUT : ERROR_FAILED,
             *outcome->message ? outcome->message : outcome->code);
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
    }
}

static void handle_event(Game *game, const SimtraceEvent *event)
{
    if (event->type == SIMTRACE_EVENT_CLOSED)
        on_closed(game, event->seat, &event->outcome);
    if (event->seat != game->seat)
        return;
    update_combat_state(game, event);
    if (event->type == SIMTRACE_EVENT_NOTE) {
        on_script_event(game, event->note);
    } else if (event->type != SIMTRACE_EVENT_STATE) {
        // A world that is asked for again, unplayed, has no result to show.
        if (game->has_begun)
            game->ending = hud_ending_of(game->seat);
        next_episode(game);
    } else if (!game->local_player.seat) {
        local_player_start(&game->local_player, game->seat);
        game->local_player.controls.buttons_sent = 0;
        game->local_player.controls.buttons_held =
            input_settings_buttons(game_buttons(game), game->is_down);
        if (game->phase == GAME_JOINING)
            game->phase = GAME_READY;
    }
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
    game->phase = GAME_OVER;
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

static void update_stats(Game *game, const Image *view)
{
    if (!play_stats_add_display_frame(&game->stats,
                                      game->phase == GAME_PLAYING && !game_is_paused(game),
                                      game->updated_ns, simtrace_ping_ms(game->client)))
        return;
    char settings[SETTINGS_SIZE];
    play_stats_describe(&game->stats, &game->plan.input_settings, view, settings);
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
    start_if_wanted(game);
    track_view_size(game, &screen->image);
    update_stats(game, &screen->image);
    if (game->phase == GAME_PLAYING)
        local_player_update(&game->local_player);
    else if (game->phase == GAME_LEAVING)
        finish_leaving(game);
    simtrace_flush(game->client);
    return game->phase != GAME_OVER;
}
