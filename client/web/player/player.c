// The browser player, as the page calls it. A page has one, for as long as it lives.
#include <wasm_simd128.h>

#include "client/lib/client.h"
#include "client/play/session.h"
#include "client/web/player/devices.h"
#include "client/web/player/link_options.h"
#include "client/web/player/page.h"
#include "client/web/player/tab_progress.h"
#include "client/web/player/transport_websocket.h"

// A study uses none of a link's keys, so with an invite a mistake in them is shown only once the
// server has answered.
void FOR_PAGE(player_start)(int width, int height, bool has_invite);

// They take effect only while no episode has begun, because each episode records them.
void FOR_PAGE(player_set_view)(int width, int height);
void FOR_PAGE(player_set_input_settings)(double sensitivity, bool invert);

// Takes a press, a repeat or a release. Returns whether the game uses the key.
bool FOR_PAGE(player_key)(InputEventKind kind);
void FOR_PAGE(player_click)(bool is_down, bool is_right);
void FOR_PAGE(player_move_mouse)(double right, double down);
void FOR_PAGE(player_set_mouse_mode)(MouseMode mouse_mode);
// Returns whether the person has just used the pad: pressed a button or tilted a stick.
bool FOR_PAGE(player_pad)(double move_right, double move_down, double look_right, double look_down,
                          double trigger, unsigned buttons);
void FOR_PAGE(player_pause)(void);
// Ends a pause. A world that has not begun goes on waiting for the first action.
void FOR_PAGE(player_carry_on)(void);
void FOR_PAGE(player_choose_world)(void);
void FOR_PAGE(player_next_episode)(void);
void FOR_PAGE(player_quit)(void);
void FOR_PAGE(player_answer)(bool is_yes);

// Call the first before each display frame, and now and then while there are none.
void FOR_PAGE(player_update)(void);
void FOR_PAGE(player_draw)(bool is_behind_menu);

static struct {
    LinkOptions options;
    Error link_error; // that has yet to be shown
    char *appended_to_link;
    Progress progress;
    Session session; // zeroed while the page says that the link has a mistake
    Screen screen;
    Pad pad;
    ButtonSet listed_buttons; // in the menu
    Array(uint32_t) rgba;
    uint32_t shown_page_number;
    bool has_shown_page, is_over, offers_worlds, has_listed_worlds;
} player;

static void open_session(void)
{
    SimtraceClient *client = client_create();
    server_connection_open(&client->link, transport_websocket_create(), &player.options.hello);
    session_start(&player.session, client, &player.options.plan);
    player.session.link = player.appended_to_link;
    player.is_over = player.has_shown_page = player.has_listed_worlds = false;
}

// Leaves the options as the next session needs them, to go on from where this one ended.
static void close_session(void)
{
    Session *session = &player.session;
    GamePlan *plan = &player.options.plan;
    plan->input_settings = session->plan.input_settings;
    if (session->game.client && !session->is_study) {
        plan->join.seed = player.progress.seed;
        plan->played = player.progress.played < plan->episodes ? player.progress.played : 0;
        plan->saved = player.progress.saved;
        plan->resume_token = NULL;
    }
    SimtraceClient *client = session->client;
    session_free(session);
    if (client)
        server_connection_give_up(&client->link);
    simtrace_close(client);
}

static void show_link_error(void)
{
    player.is_over = true;
    page_show_text("bad_link", "This link has a mistake", player.link_error.message, "", "",
                   "Go to the start page");
    player.link_error.kind = ERROR_NONE;
}

// Returns whether the session may go on.
static bool resolve_link_error(void)
{
    const ServerConnection *connection = &player.session.client->link;
    simtrace_poll(player.session.client, 0, &(SimtraceEvent){0}, NULL);
    if (connection->state != SERVER_CONNECTION_UP)
        return connection->state == SERVER_CONNECTION_FAILED;
    if (connection->welcome.study[0]) {
        player.link_error.kind = ERROR_NONE;
        return true;
    }
    page_socket_close();
    show_link_error();
    return false;
}

void player_start(int width, int height, bool has_invite)
{
    size_t size = (size_t)page_appended_to_link(NULL, 0) + 1;
    player.appended_to_link = memory_new(size, 1);
    page_appended_to_link(player.appended_to_link, size);
    player.screen = screen_create(width, height);
    player.screen.lists_keys_elsewhere = true;
    player.screen.shows_instruction_elsewhere = true;
    if (!link_options_read(&player.options, &player.link_error)) {
        link_options_forget_world(&player.options);
        player.session.plan = player.options.plan;
        has_invite ? open_session() : show_link_error();
        return;
    }
    player.offers_worlds = link_options_leave_world_open(&player.options);
    progress_restore(&player.progress, &player.options);
    open_session();
}

static bool is_playing(void)
{
    return player.session.phase == SESSION_PLAYING;
}

static bool has_begun(void)
{
    return is_playing() && player.session.game.has_begun;
}

void player_set_view(int width, int height)
{
    if (!has_begun())
        screen_fit(&player.screen, width, height);
}

void player_set_input_settings(double sensitivity, bool invert)
{
    if (has_begun())
        return;
    InputSettings *input_settings = &player.session.plan.input_settings;
    input_settings->sensitivity = input_settings->stick_sensitivity = sensitivity;
    input_settings->invert = invert;
    player.session.game.plan.input_settings = *input_settings;
}

// The page has buttons of its own for the answers, which a gamepad cannot press.
static void handle_input(InputEvent input_event)
{
    if (is_playing() ||
        (input_event.button == BUTTON_PAD_NORTH && session_shows_result(&player.session)))
        session_handle_input(&player.session, &input_event, &player.screen);
}

bool player_key(InputEventKind kind)
{
    char code[16];
    page_key_code(code, sizeof code);
    Button button = button_of_key(code);
    if (button != BUTTON_NONE)
        handle_input((InputEvent){kind, button});
    return button != BUTTON_NONE;
}

void player_click(bool is_down, bool is_right)
{
    handle_input((InputEvent){is_down ? INPUT_EVENT_PRESS : INPUT_EVENT_RELEASE,
                              is_right ? BUTTON_MOUSE_RIGHT : BUTTON_MOUSE});
}

void player_move_mouse(double right, double down)
{
    handle_input((InputEvent){INPUT_EVENT_MOTION, .right = right, down});
}

void player_set_mouse_mode(MouseMode mouse_mode)
{
    player.screen.mouse_mode = mouse_mode;
}

static bool is_deliberate(const InputEvent *input_event)
{
    Tilt tilt = input_settings_tilt(&player.session.plan.input_settings, input_event);
    return input_event->kind == INPUT_EVENT_PRESS || tilt.right != 0 || tilt.down != 0;
}

bool player_pad(double move_right, double move_down, double look_right, double look_down,
                double trigger, unsigned buttons)
{
    InputEvent events[PAD_EVENTS_MAX];
    Pad now = {move_right, move_down, look_right, look_down, trigger, buttons};
    int count = pad_update(&player.pad, now, events);
    bool is_in_use = false;
    for (int i = 0; i < count; i++) {
        handle_input(events[i]);
        is_in_use |= is_deliberate(&events[i]);
    }
    return is_in_use && is_playing();
}

void player_pause(void)
{
    handle_input((InputEvent){INPUT_EVENT_FOCUS_LOST});
}

void player_carry_on(void)
{
    if (is_playing())
        game_take_mouse(&player.session.game);
}

void player_choose_world(void)
{
    if (!is_playing() || has_begun())
        return;
    page_chosen_world(player.options.texts.scenario, NAME_SIZE);
    game_choose_scenario(&player.session.game, player.options.texts.scenario);
}

void player_next_episode(void)
{
    handle_input((InputEvent){INPUT_EVENT_PRESS, BUTTON_R});
    handle_input((InputEvent){INPUT_EVENT_RELEASE, BUTTON_R});
}

void player_quit(void)
{
    handle_input((InputEvent){INPUT_EVENT_CLOSE});
}

void player_answer(bool is_yes)
{
    if (!player.is_over) {
        session_answer(&player.session, is_yes);
        return;
    }
    close_session();
    if (!is_yes) {
        const GamePlan *plan = &player.options.plan;
        link_options_forget_world(&player.options);
        page_forget_link_world(player.options.hello.client_name);
        page_keep_progress(plan->join.seed, plan->played, plan->saved, "");
        player.offers_worlds = true;
    }
    open_session();
}

static void keep_progress(void)
{
    const Session *session = &player.session;
    EpisodeSetup *texts = &player.options.texts;
    if (!session->game.client || session->is_study)
        return;
    // A server that has been restarted no longer knows what a match of that name played.
    if (session->sequel == SEQUEL_RETRY && texts->match_name[0] && !texts->scenario[0])
        TEXT_COPY(texts->scenario, session->game.scenario);
    progress_update(&player.progress, &session->game, texts->scenario);
}

static SessionPage with_sequel(SessionPage page, SessionSequel sequel)
{
    if (sequel != SEQUEL_NONE)
        page.yes = sequel == SEQUEL_PLAY_AGAIN ? "Play again" : "Try again";
    if (sequel == SEQUEL_RETRY_OR_CHOOSE)
        page.no = "Choose another world";
    return page;
}

void player_update(void)
{
    Session *session = &player.session;
    if (player.is_over || (player.link_error.kind != ERROR_NONE && !resolve_link_error()))
        return;
    // A final page disconnects. A tab left open after declining would otherwise go on holding the
    // link.
    player.is_over = !session_update(session, &player.screen) || session->phase >= SESSION_FINISHED;
    if (player.is_over)
        page_socket_close();
    keep_progress();
    if (is_playing() || (player.has_shown_page && player.shown_page_number == session->page_number))
        return;
    player.has_shown_page = true;
    player.shown_page_number = session->page_number;
    SessionPage page = with_sequel(session->page, session->sequel);
    page_show_text(SESSION_PHASE_NAMES[session->phase], page.title, page.text, page.code, page.yes,
                   page.no);
    if (*session_completion_url(session))
        page_show_completion_url(session_completion_url(session));
    if (session->is_study)
        page_hide_link_keys();
}

// A canvas takes only RGBA. Each load is of four pixels and a bit, so the last go one at a time.
static void widen_to_rgba(const uint8_t *rgb, uint32_t *rgba, size_t count)
{
    size_t i = 0;
    for (; i + 6 <= count; i += 4, rgb += 12) {
        v128_t spread = wasm_i8x16_shuffle(wasm_v128_load(rgb), wasm_i32x4_splat(0), 0, 1, 2, 2, 3,
                                           4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11);
        wasm_v128_store(rgba + i, wasm_v128_or(spread, wasm_u32x4_splat(0xff000000)));
    }
    for (; i < count; i++, rgb += 3)
        rgba[i] = 0xff000000 | rgb[2] << 16 | rgb[1] << 8 | rgb[0];
}

static unsigned flags_of(const Session *session)
{
    const Game *game = &session->game;
    return (game->local_player.seat ? PAGE_GAME_HAS_WORLD : 0) |
           (has_begun() ? PAGE_GAME_HAS_BEGUN : 0) |
           (game_is_shared(game) ? PAGE_GAME_IS_SHARED : 0) |
           (session->is_study ? PAGE_GAME_IS_STUDY : 0) |
           (game->is_quitting ? PAGE_GAME_IS_QUITTING : 0) |
           (player.offers_worlds && player.has_listed_worlds ? PAGE_GAME_OFFERS_WORLDS : 0) |
           (simtrace_is_connected(session->client) ? 0 : PAGE_GAME_IS_CUT_OFF);
}

static void list_buttons(const Game *game)
{
    const ButtonSet *declared = game_buttons(game);
    if (!game->local_player.seat || memcmp(declared, &player.listed_buttons, sizeof *declared) == 0)
        return;
    player.listed_buttons = *declared;
    page_clear_buttons();
    for (int i = 0; i < declared->count; i++) {
        const ButtonDef *button = &declared->items[i];
        Button key = input_settings_key_of(button);
        page_add_button(button->help[0] ? button->help : button->name,
                        key ? player.screen.key_labels[key] : "", key_code_of(key).text);
    }
}

// Those who name the same match, or ask for the same world, play together.
static void describe_match(const Game *game)
{
    const Join *join = game_is_shared(game) ? &game->local_player.seat->join : NULL;
    if (!join)
        page_describe_match("", "", "", 0);
    else if (join->setup.match_name[0])
        page_describe_match(join->setup.match_name, "", "", 0);
    else
        page_describe_match("", game->scenario, join->setup.params, join->match_size);
}

static void fill_menu(const Game *game)
{
    const Bytes *names = &game->client->scenario_names;
    if (names->count > 0 && !player.has_listed_worlds)
        page_list_worlds((const char *)names->items);
    player.has_listed_worlds = names->count > 0;
    list_buttons(game);
    describe_match(game);
    const SimtraceSeat *seat = game->local_player.seat;
    if (seat)
        page_describe_world(game->scenario, game_title(game), game_goal(game),
                            simtrace_seat_instruction(seat),
                            game->has_begun ? "" : game->result.text);
}

void player_draw(bool is_behind_menu)
{
    if (!is_playing())
        return;
    player.screen.is_behind_menu = is_behind_menu;
    const Image *image = &player.screen.image;
    session_draw(&player.session, &player.screen);
    size_t pixels = (size_t)image->width * (size_t)image->height;
    array_reserve(&player.rgba, pixels);
    widen_to_rgba(image->rgb, player.rgba.items, pixels);
    fill_menu(&player.session.game);
    page_show_game(player.screen.title, player.session.round_title,
                   game_caption(&player.session.game), flags_of(&player.session), player.rgba.items,
                   image->width, image->height);
}
