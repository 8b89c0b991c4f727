// Draws a game: the world and the HUD.
#include <inttypes.h>

#include "client/lib/client.h"
#include "client/play/game.h"
#include "client/play/hud.h"
#include "common/base/text.h"

#define NOTICE_NS (5 * NS_PER_S)
#define HURT_NS (500 * NS_PER_MS)
#define EVENT_NOTICE_NS (1500 * NS_PER_MS)
#define RESULT_FRAMES (2 * FRAMES_PER_SECOND) // of the next episode
#define BUTTON_HINT_FRAMES (20 * FRAMES_PER_SECOND)

// The standard keys, the scenario's, and the end of the list.
#define KEY_HELP_MAX (6 + BUTTONS_MAX + 1)

static const char *const PHASE_NAMES[] = {
    [GAME_JOINING] = "joining", [GAME_READY] = "ready",   [GAME_PLAYING] = "playing",
    [GAME_LEAVING] = "saving",  [GAME_SAVING] = "saving", [GAME_OVER] = "done",
};

// As the HUD's font can show it.
typedef struct Title {
    char text[NAME_SIZE];
} Title;

static Title title_of(const Game *game)
{
    Title title;
    Bytes plain = hud_to_ascii(hud_can_show(game_title(game)) ? game_title(game) : game->scenario);
    TEXT_COPY(title.text, (char *)plain.items);
    array_free(&plain);
    return title;
}

static void describe_episode(const Game *game, const Title *title, Hud *hud)
{
    const SimtraceSeat *seat = game->seat;
    if (game->plan.round_title)
        hud_add(&hud->left, HUD_TEXT, "%s", game->plan.round_title);
    else
        hud_add(&hud->left, HUD_TEXT, "%s  seed %" PRId64 "  frame %d", title->text,
                seat->joined.seed, MAX(seat->state.frame, 0));
    if (seat->join.from_episode_id[0])
        hud_add(&hud->left, HUD_DIM, "branch from frame %d", seat->join.from_frame);
    hud_add_clock(hud, seat->scene.time_limit_frames - (seat->state.frame + 1));
    // A seat hears of others only once it plays.
    if (game_is_shared(game) && game->has_begun && seat->latest_snapshot.pawns.count == 1)
        hud_add(&hud->left, HUD_WARNING, "no other player is here");
    hud_add_shots(hud, &seat->state, &seat->scene);
    hud_add_connection(hud, simtrace_ping_ms(game->client), seat->state.filled_frames);
    if (game->plan.episodes > 0 && !game->plan.round_title)
        hud_add(&hud->right, HUD_DIM, "episode %" PRId64 " of %" PRId64, game->played + 1,
                game->plan.episodes);
    hud->has_crosshair = true;
}

static void describe_fight(const Game *game, Hud *hud)
{
    int64_t now_ns = game->updated_ns;
    hud_add_scores(hud, &game->seat->latest_snapshot, game->seat->joined.pawn, &game->seat->scene);
    if (game->hurt_ns)
        hud->hurt = greater(1 - (double)(now_ns - game->hurt_ns) / HURT_NS, 0);
    if (game->died_ns && now_ns - game->died_ns < EVENT_NOTICE_NS)
        hud_add(&hud->bottom_right, HUD_WARNING, "you were killed");
    if (game->killed_ns && now_ns - game->killed_ns < EVENT_NOTICE_NS)
        hud_add(&hud->bottom_right, HUD_GOOD, "you got a kill");
}

// A study's events may name its conditions, so a participant is not shown them.
static void describe_latest_event(const Game *game, Hud *hud)
{
    int64_t received_ns = game->event.received_ns;
    bool has_own_notice = received_ns == game->died_ns || received_ns == game->killed_ns;
    if (received_ns && game->updated_ns - received_ns < EVENT_NOTICE_NS && !has_own_notice &&
        !game->plan.round_title)
        hud_add(&hud->bottom_right, HUD_TEXT, "%s", game->event.text);
}

static void describe_latest_save(const Game *game, Hud *hud)
{
    if (game->saved.count == 0 || game->plan.round_title ||
        (game->phase == GAME_PLAYING && game->updated_ns - game->saved_ns > NOTICE_NS))
        return;
    const SavedEpisode *saved = &game->saved.items[game->saved.count - 1];
    hud_add(&hud->right, HUD_GOOD, "saved seed %" PRId64 ": %s, %.1f s", saved->seed,
            saved->end_reason, (double)saved->frame_count / FRAMES_PER_SECOND);
}

static void describe_script_message(const Game *game, const ScriptMessage *message,
                                    Rgba8 text_color, Hud *hud)
{
    if (message->text[0] && game->updated_ns - message->received_ns < 2 * NOTICE_NS)
        hud_add(&hud->left, text_color, "%s", message->text);
}

static void describe_buttons(const Game *game, Hud *hud)
{
    const ButtonSet *declared = game_buttons(game);
    for (int i = 0; i < declared->count && game->seat->state.frame < BUTTON_HINT_FRAMES; i++) {
        const ButtonDef *button = &declared->items[i];
        Bytes does = hud_to_ascii(button->help[0] ? button->help : button->name);
        hud_add(&hud->left, HUD_WARNING, "%s: %s",
                text_equal(button->key, "MouseRight") ? "Right click" : button->key,
                (char *)does.items);
        array_free(&does);
    }
}

static const char *describe_restart(const Game *game)
{
    if (game->plan.join.from_episode_id)
        return "end the episode, and branch again";
    return simtrace_seat_match_size(game->seat) > 1 ? "end the episode, and join again"
                                                    : "end the episode, and go to the next seed";
}

static const char *describe_start(const Game *game)
{
    if (game_is_showing_result(game))
        return "One moment.";
    if (!game_is_shared(game))
        return "Click or move to start.";
    return game->seat->join.setup.match_name[0]
               ? "Click or move to start. Others join by naming the same match."
               : "Click or move to start. Others join by choosing the same world.";
}

static const KeyHelp *list_keys(const Game *game, KeyHelp keys[KEY_HELP_MAX])
{
    KeyHelp *next = keys;
    *next++ = (KeyHelp){"move; the mouse looks", {BUTTON_W, BUTTON_A, BUTTON_S, BUTTON_D}};
    *next++ = (KeyHelp){"fire", {BUTTON_MOUSE}};
    *next++ = (KeyHelp){"jump", {BUTTON_SPACE}};
    const ButtonSet *declared = game_buttons(game);
    for (int i = 0; i < declared->count; i++) {
        const ButtonDef *button = &declared->items[i];
        *next++ = (KeyHelp){button->help[0] ? button->help : button->name,
                            {input_settings_key_of(button)}};
    }
    if (!game->plan.round_title) {
        *next++ = (KeyHelp){describe_restart(game), {BUTTON_R}};
        *next++ = (KeyHelp){"full screen", {BUTTON_F11}};
        *next++ = (KeyHelp){"save and quit", {BUTTON_ESCAPE}};
    }
    *next = (KeyHelp){0};
    return keys;
}

static void choose_message(const Game *game, const Title *title, Hud *hud,
                           KeyHelp keys[KEY_HELP_MAX])
{
    const char *goal = hud_can_show(game_goal(game)) ? game_goal(game) : NULL;
    if (!simtrace_is_connected(game->client)) {
        hud->headline = "Connection lost";
        hud->detail = game->is_quitting
                          ? "Trying again, to save the episode. Press Esc to leave without that."
                      : game->plan.round_title
                          ? "Trying again. Your place is kept."
                          : "Trying again. Play goes on if the server is back soon.";
    } else if (game->phase == GAME_READY && game->plan.round_title) {
        hud->headline = game->plan.round_title;
        hud->goal = goal;
        hud->detail = game->plan.round_note;
        hud->keys = list_keys(game, keys);
    } else if (game->phase == GAME_READY) {
        hud->headline = title->text;
        hud->goal = goal;
        hud->detail = describe_start(game);
        hud->keys =
            game->played == 0 || game_buttons(game)->count > 0 ? list_keys(game, keys) : NULL;
    } else if (game_is_paused(game)) {
        bool is_solo = simtrace_seat_match_size(game->seat) == 1;
        hud->headline = is_solo ? "Paused. Click to carry on" : "Click to carry on";
        hud->goal = goal;
        hud->detail = is_solo ? "The world waits for you, for up to 10 minutes."
                              : "The match goes on without you.";
    } else if (game->phase == GAME_JOINING) {
        hud->headline = "Joining";
    } else if (game->is_quitting || game->phase >= GAME_SAVING) {
        hud->headline = "Saving";
    }
}

void game_draw(const Game *game, Screen *screen)
{
    const char *phase = game_is_paused(game)           ? "paused"
                        : game_is_showing_result(game) ? "result"
                                                       : PHASE_NAMES[game->phase];
    char seed[32];
    TEXT_FORMAT(seed, "seed %" PRId64,
                game->local_player.seat ? game->seat->joined.seed : game->seed);
    TEXT_FORMAT(screen->title, "SimTrace: %s, %s",
                game->plan.round_title ? game->plan.round_title : seed,
                simtrace_is_connected(game->client) ? phase : "connection lost");
    screen->holds_mouse = game->has_mouse && !game->is_quitting;

    Hud hud = {0};
    Title title = title_of(game);
    int height = screen->image.height;
    if (game->local_player.seat) {
        screen_draw_world(screen, local_player_scene(&game->local_player),
                          local_player_camera(&game->local_player),
                          (CameraDef){simtrace_seat_fov_deg(game->local_player.seat)}, height,
                          game->updated_ns);
        describe_episode(game, &title, &hud);
        describe_fight(game, &hud);
        describe_latest_event(game, &hud);
        describe_script_message(game, &game->printed, HUD_DIM, &hud);
        describe_script_message(game, &game->reloaded, HUD_WARNING, &hud);
        describe_buttons(game, &hud);
        hud_add_task(&hud, game->seat);
        hud.task.goal = game_caption(game);
        hud.task.hides_instruction = screen->shows_instruction_elsewhere;
    } else if (!screen_clear(screen, game->updated_ns)) {
        return;
    }
    describe_latest_save(game, &hud);
    if (!game->local_player.seat || !game->has_begun ||
        game->seat->state.frame - game->seat->join.from_frame < RESULT_FRAMES) {
        hud.task.ending = game->ending;
        hud.task.result = game->result;
    }
    KeyHelp keys[KEY_HELP_MAX];
    choose_message(game, &title, &hud, keys);
    if (screen->lists_keys_elsewhere)
        hud.keys = NULL;
    if (!screen->is_behind_menu)
        hud_draw(&hud, screen, height);
}
