#include "client/cli/commands/commands.h"
#include "client/cli/selection.h"
#include "client/cli/server_options.h"
#include "client/cli/window_options.h"
#include "client/lib/client.h"
#include "client/play/watch/live.h"
#include "client/play/watch/playback.h"
#include "common/base/clock.h"
#include "common/base/text.h"

static const Usage USAGE = {
    "simtrace watch",
    "SOURCE [EPISODE] | --server HOST:PORT [EPISODE]",
    "Plays episodes back in a window from their stored states, starting with EPISODE, which is an\n"
    "id, a match's id or last. With --server or --invite it follows running episodes. H lists\n"
    "the keys.",
    "simtrace watch runs --where \"end_reason = 'fell'\"",
    0,
    2,
};

typedef struct Watch {
    Command *call;
    ServerOptions server;
    WindowOptions window;
    EpisodeFilter filter;
    int64_t frame;
    double speed;
    bool is_paused, shows_depth;
    int sensor;
    Viewer viewer;
} Watch;

// Stored episodes

// Opens those that --where chooses, and finds the one to start with.
static bool open_source(const Watch *watch, Source *source, size_t *index, Error *error)
{
    const Arguments *arguments = &watch->call->arguments;
    const char *path = arguments->items[0];
    if (!source_open(source, path, watch->filter, error))
        return false;
    if (arguments->count == 1)
        return source->names.count > 0 ||
               error_failed(error, "%s has no episode%s", path,
                            watch->filter.where ? " that meets --where" : " that has ended");

    Source named = {0};
    bool ok = source_open(&named, path, (EpisodeFilter){arguments->items + 1, 1}, error);
    while (ok && *index < source->names.count &&
           !text_equal(source->names.items[*index], named.names.items[0]))
        ++*index;
    if (ok && *index == source->names.count)
        ok = error_input(error, "%s %s", named.names.items[0],
                         watch->filter.where
                             ? "does not meet --where"
                             : "is still being recorded. Follow it with: simtrace watch --server");
    source_close(&named);
    return ok;
}

// Among many, an episode that cannot be shown is no reason to show none.
static bool load_first(const Watch *watch, Playback *playback, size_t index, Error *error)
{
    const EpisodeRow *row = &playback->cursor.loaded.episode.row;
    if (!playback_load(playback, index)) {
        *error = playback->cursor.fault;
        return watch->call->arguments.count == 1 && playback->source->names.count > 1;
    }
    playback->frame = (double)watch->frame;
    return watch->frame < row->frame_count ||
           error_input(error, "--frame must be less than %d, the length of %s", row->frame_count,
                       row->episode_id);
}

static bool run_playback(Watch *watch, Playback *playback, Error *error)
{
    Window *window = window_options_open(&watch->window, error);
    bool ok = window != NULL;
    while (ok && !watch->viewer.is_quitting) {
        for (InputEvent input_event; window_next_input_event(window, &input_event);)
            playback_handle_input(playback, &input_event);
        playback_draw(playback, window_screen(window), clock_now_ns());
        ok = window_show(window, error);
    }
    window_close(window);
    return ok;
}

static bool watch_stored(Watch *watch, Error *error)
{
    Source source = {0};
    size_t index = 0;
    Playback playback = {&source, &watch->viewer, watch->speed, watch->is_paused};
    bool ok = open_source(watch, &source, &index, error) &&
              load_first(watch, &playback, index, error) && run_playback(watch, &playback, error);
    if (ok) {
        char name[NAME_MAX + 1];
        TEXT_COPY(name, source.names.items[playback.index]);
        text_make_printable(name);
        if (!command_print_json(watch->call,
                                json_pack("{sI ss si}", "episodes", (json_int_t)playback.episodes,
                                          "episode_id", name, "frame", (int)playback.frame)))
            printf("Stopped at frame %d of %s\n", (int)playback.frame, name);
    }
    playback_free(&playback);
    source_close(&source);
    return ok;
}

// Running episodes

static bool run_live(Watch *watch, Live *live, Window *window, Error *error)
{
    while (!watch->viewer.is_quitting) {
        for (InputEvent input_event; window_next_input_event(window, &input_event);)
            live_handle_input(live, &input_event);
        if (!live_update(live, clock_now_ns(), error))
            return false;
        live_draw(live, window_screen(window), clock_now_ns());
        // A refusal opens no window.
        if (!live->has_answer)
            clock_sleep_ms(2);
        else if (!window_show(window, error))
            return false;
    }
    command_print_json(watch->call, json_pack("{sI ss?}", "episodes", (json_int_t)live->episodes,
                                              "episode_id", live->episodes ? live->shown : NULL));
    return true;
}

static bool watch_live(Watch *watch, Error *error)
{
    const Arguments *arguments = &watch->call->arguments;
    if (arguments->count > 1 || watch->filter.where || watch->frame || watch->speed != 1 ||
        watch->is_paused)
        return error_input(error, "a SOURCE, --where, --frame, --speed and --paused are for stored "
                                  "episodes, and cannot go with --server or --invite");
    bool is_newest = arguments->count == 0 || text_equal(arguments->items[0], "last");
    Window *window = window_options_open(&watch->window, error);
    if (!window)
        return false;
    SimtraceError problem;
    SimtraceConnectOptions connect = {watch->server.address, "onlooker",
                                      .invite_file = watch->server.invite_file};
    SimtraceClient *client = simtrace_connect(&connect, &problem);
    Live live = {0};
    bool ok =
        (client || client_error_from_public(&problem, error)) &&
        live_start(&live, client, &watch->viewer, is_newest ? NULL : arguments->items[0], error) &&
        run_live(watch, &live, window, error);
    window_close(window);
    live_free(&live);
    simtrace_close(client);
    return ok;
}

bool cli_watch(Command *call, Error *error)
{
    Watch watch = {call, .speed = 1};
    const char *sensor_names[SENSOR_COUNT + 1] = {0};
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        sensor_names[sensor] = SENSORS[sensor].name;
    const Option own[] = {
        WHERE_OPTION(watch.filter),
        {"--frame", "N", "start at this frame", .integer = &watch.frame, .max = INT32_MAX},
        {"--paused", NULL, "start paused", .flag = &watch.is_paused},
        {"--speed", "X", "times as fast as it was played (default 1)", .number = &watch.speed,
         .max = PLAYBACK_SPEED_MAX},
        {"--sensor", "NAME", "start with this sensor, such as normals or flow (default rgb)",
         .choice = &watch.sensor, .choices = sensor_names},
        {"--depth", NULL, "the same as --sensor depth", .flag = &watch.shows_depth},
        {0},
    };
    if (!command_parse(call, &USAGE,
                       OPTION_TABLES(own, server_options_table(&watch.server),
                                     window_options_table(&watch.window)),
                       error) ||
        !window_options_check(&watch.window, error))
        return false;
    if (watch.speed == 0)
        return error_input(error, "--speed must be more than 0. To stand still, use --paused");
    if (watch.shows_depth && watch.sensor != SENSOR_RGB)
        return error_input(error, "give either --sensor or --depth, not both");
    viewer_init(&watch.viewer, watch.window.input_settings,
                watch.shows_depth ? SENSOR_DEPTH : (Sensor)watch.sensor);
    if (watch.server.address || watch.server.invite_file)
        return watch_live(&watch, error);
    return call->arguments.count > 0
               ? watch_stored(&watch, error)
               : error_input(error, "say what to watch: a SOURCE, or --server or --invite");
}
