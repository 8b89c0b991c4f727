#include <inttypes.h>

#include "client/cli/commands/commands.h"
#include "client/cli/match_options.h"
#include "client/cli/server_options.h"
#include "client/cli/window_options.h"
#include "client/control/daemon_link.h"
#include "client/lib/client.h"
#include "client/play/session.h"
#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "proto/messages/recording_options.h"

// A window never stops polling, so the server need not wait long for one that has gone.
#define SILENCE_S 5
#define LINK_FILE_MAX_BYTES ((size_t)64 * 1024)

static const Usage USAGE = {
    "simtrace play",
    "STORE | --server HOST:PORT | --invite FILE | --invite LINK",
    "Plays in a window, and records an episode for each seed. W, A, S and D move, the mouse "
    "looks,\n"
    "its left button fires and Space jumps. R goes to the next seed. Esc saves and quits.",
    "simtrace play runs --seed 100 --episodes 10",
    0,
    1,
};

typedef struct Play {
    Command *call;
    ScenarioOptions scenario;
    MatchOptions match;
    EpisodeSetup setup;
    GamePlan plan;
    SimtraceConnectOptions connect;
    Bytes link; // what --invite gave, or its file holds; terminated
    WindowOptions window_options;
    Window *window;
} Play;

static json_t *summary_json(const Session *session)
{
    const Game *game = &session->game;
    json_t *results = json_array();
    int64_t frames = 0, filled_frames = 0;
    array_for_each (saved, &session->saved) {
        json_array_append_new(results,
                              json_pack("{ss sI ss si si}", "episode_id", saved->episode_id, "seed",
                                        (json_int_t)saved->seed, "end_reason", saved->end_reason,
                                        "frame_count", saved->frame_count, "filled_frames",
                                        saved->filled_frames));
        frames += saved->frame_count;
        filled_frames += saved->filled_frames;
    }
    json_t *summary =
        json_pack("{sI sI sI sI so}", "episodes", (json_int_t)session->saved.count, "frames",
                  (json_int_t)frames, "filled_frames", (json_int_t)filled_frames, "next_seed",
                  (json_int_t)game->seed, "results", results);
    if (session->is_study) {
        json_object_del(summary, "next_seed");
        const char *url = session_completion_url(session);
        json_object_update_new(
            summary, json_pack("{ss ss? ss?}", "study", SESSION_PHASE_NAMES[session->phase],
                               "completion_code", *session->page.code ? session->page.code : NULL,
                               "completion_url", *url ? url : NULL));
    }
    if (session->error.kind != ERROR_NONE)
        json_object_update_new(summary, json_pack("{ss si}", "error", session->error.message,
                                                  "status", (int)session->error.kind));
    return summary;
}

static void print_summary(const Session *session)
{
    const Game *game = &session->game;
    const SessionPage *page = &session->page;
    if (session->is_study) {
        printf("%s. %s%s%s\n", page->title, page->text, *page->code ? " " : "", page->code);
        if (*session_completion_url(session))
            puts(session_completion_url(session));
        return;
    }
    array_for_each (saved, &session->saved)
        printf("%s  %s, %d frames (%d filled)%s%s\n", saved->episode_id, saved->end_reason,
               saved->frame_count, saved->filled_frames, *saved->result.text ? ". " : "",
               saved->result.text);
    if (game->has_lost_episode)
        puts("An episode was cut short. What the server had stored of it is kept, as incomplete");
    if (session->saved.count > 0 && game->plan.join.from_episode_id)
        printf("Saved %zu branch%s of %s\n", session->saved.count,
               session->saved.count == 1 ? "" : "es", game->plan.join.from_episode_id);
    else if (session->saved.count > 0)
        printf("Saved %zu episode%s. To carry on from here, add: --seed %" PRId64 "\n",
               session->saved.count, text_plural((int64_t)session->saved.count), game->seed);
    else if (session->error.kind == ERROR_NONE)
        puts("Nothing was played, so nothing was recorded");
}

// The window's font has only ASCII, so a study's own words also go to the terminal.
static void echo_page(const Session *session, uint32_t *page_number)
{
    if (*page_number == session->page_number)
        return;
    *page_number = session->page_number;
    if (session->phase == SESSION_CONSENT || session->phase == SESSION_INSTRUCTIONS ||
        session->phase == SESSION_DECLINED)
        fprintf(stderr, "%s\n\n%s\n\n", session->page.title, session->page.text);
    if (*session_completion_url(session))
        fprintf(stderr, "To finish, open: %s\n", session_completion_url(session));
}

// Returns whether the window appeared. Outside a study it does so with the first world, so a
// refusal opens none.
static bool run(Session *session, Window *window)
{
    Screen *screen = window_screen(window);
    Game *game = &session->game;
    uint32_t page_number = 0;
    for (bool is_shown = false;;) {
        for (InputEvent input_event; window_next_input_event(window, &input_event);)
            session_handle_input(session, &input_event, screen);
        if (!session_update(session, screen))
            return is_shown;
        echo_page(session, &page_number);
        is_shown |= session->is_study || game->phase != GAME_JOINING ||
                    !simtrace_is_connected(session->client);
        session_draw(session, screen);
        if (is_shown &&
            window_show(window, session->phase == SESSION_PLAYING ? &game->error : &session->error))
            continue;
        if (is_shown && !session->is_closed)
            session_handle_input(session, &(InputEvent){INPUT_EVENT_CLOSE}, screen);
        clock_sleep_ms(2);
    }
}

static bool play_on_server(Play *play, Error *error)
{
    SimtraceError problem;
    SimtraceClient *client = simtrace_connect(&play->connect, &problem);
    if (!client)
        return client_error_from_public(&problem, error);
    Session session;
    session_start(&session, client, &play->plan);
    session.link = (const char *)play->link.items;
    if (run(&session, play->window) && session.error.kind != ERROR_NONE && !play->match.from &&
        !session.is_study)
        error_set(&session.error, session.error.kind,
                  "%s. Once that is put right, carry on with: --seed %" PRId64,
                  session.error.message, session.game.seed);
    window_close(play->window);
    play->window = NULL;
    if (!command_print_json(play->call, summary_json(&session)))
        print_summary(&session);
    simtrace_close(client);
    *error = session.error;
    session_free(&session);
    return error->kind == ERROR_NONE;
}

static bool play_on_store(Play *play, const char *store, Error *error)
{
    DaemonLink link;
    if (!daemon_link_open(&link, store, error))
        return false;
    bool ok = daemon_link_offer(&link, &play->scenario, &play->setup, error) &&
              daemon_link_connect_options(&link, &play->connect, error) &&
              play_on_server(play, error);
    daemon_link_close(&link);
    return ok;
}

static bool complete_plan(Play *play, const RecordingOptions *recording, Error *error)
{
    const SimtraceConnectOptions *connect = &play->connect;
    if ((play->call->arguments.count == 1) == (connect->address || connect->invite_file))
        return error_input(error, "say where to play: either a STORE, or --server or --invite");
    EpisodeSetup *setup = &play->setup;
    SimtraceJoinOptions *join = &play->plan.join;
    if (!window_options_check(&play->window_options, error) ||
        !recording_options_apply(recording, setup, &play->plan.camera, error) ||
        !(play->call->arguments.count == 1 ||
          scenario_options_check_remote(&play->scenario, error)) ||
        !scenario_options_apply(&play->scenario, setup, error))
        return false;
    const Arguments *arguments = &play->call->arguments;
    if (!match_options_apply(&play->match, &play->scenario,
                             arguments->count == 1 ? arguments->items[0] : NULL, join, error))
        return false;
    if (join->from_episode_id && join->seed)
        return error_input(error,
                           "a branch has its parent's seed, so --from cannot go with --seed");
    play->plan.input_settings = play->window_options.input_settings;
    join->scenario = setup->scenario;
    join->params = setup->params;
    join->tag = recording->tag;
    join->no_capture = recording->no_capture;
    join->width = setup->capture.width;
    join->height = setup->capture.height;
    join->capture_every = setup->capture.every;
    return play->plan.input_settings.dead_zone < 1 ||
           error_input(error, "--dead-zone must be less than 1");
}

// Other users can see a command's arguments, so a link is wiped from them.
static void take_link(Play *play)
{
    char *given = (char *)play->connect.invite_file;
    if (!given)
        return;
    if (!strstr(given, "://")) {
        // Only for a platform's id. Connecting reads the file too, and reports what is wrong.
        struct stat status;
        if (stat(given, &status) == 0 && S_ISREG(status.st_mode))
            file_read(given, LINK_FILE_MAX_BYTES, &play->link);
        array_push(&play->link, '\0');
        return;
    }
    bytes_append(&play->link, given, strlen(given) + 1);
    memset(given, 'x', strlen(given));
    play->connect.invite = (const char *)play->link.items;
    play->connect.invite_file = NULL;
}

static bool parse(Play *play, Error *error)
{
    ServerOptions server;
    RecordingOptions recording;
    InputSettings *input_settings = &play->window_options.input_settings;
    const Option own[] = {
        {"--episodes", "N", "quit after this many (default: play until Esc)",
         .integer = &play->plan.episodes, .min = 1, .max = INT32_MAX},
        {"--seed", "S", "the first seed; S+1, S+2 and so on follow (default 0)",
         .integer = &play->plan.join.seed, .max = INT64_MAX},
        {"--name", "NAME", "recorded as client_name, unless an invite names you (default player)",
         .text = &play->connect.name},
        {"--stick-sensitivity", "X", "of a gamepad; 1, the default, is 180 degrees a second",
         .number = &input_settings->stick_sensitivity, .max = 10},
        {"--dead-zone", "X", "the share of a stick's travel that is ignored (default 0.15)",
         .number = &input_settings->dead_zone, .max = 1},
        {0},
    };
    if (!command_parse(play->call, &USAGE,
                       OPTION_TABLES(server_options_table(&server), own,
                                     scenario_options_table(&play->scenario),
                                     match_options_table(&play->match),
                                     window_options_table(&play->window_options),
                                     recording_options_table(&recording)),
                       error))
        return false;
    play->connect.address = server.address;
    play->connect.invite_file = server.invite_file;
    if (!complete_plan(play, &recording, error))
        return false;
    take_link(play);
    return true;
}

bool cli_play(Command *call, Error *error)
{
    Play play = {call, .connect = {.name = "player", .timeout_s = SILENCE_S}};
    if (!parse(&play, error))
        return false;
    // First, so that no store is made where nobody could play.
    play.window = window_options_open(&play.window_options, error);
    bool ok = play.window &&
              (call->arguments.count == 1 ? play_on_store(&play, call->arguments.items[0], error)
                                          : play_on_server(&play, error));
    window_close(play.window);
    array_free(&play.link);
    return ok;
}
