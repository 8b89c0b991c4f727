#include "client/web/player/link_options.h"

#include <inttypes.h>

#include "client/web/player/page.h"
#include "common/base/spelling.h"
#include "common/base/text.h"
#include "common/sim/world.h"

// The gateway keeps the connection alive while a page is hidden.
#define SILENCE_S 5

static bool read_text(const char *key, char *text, size_t size, Error *error)
{
    int length = page_link_option(key, text, size);
    if (length >= (int)size)
        return error_input(error, "Its %s is longer than %zu bytes.", key, size - 1);
    return length < 0 || text_is_printable(text, (size_t)length) ||
           error_input(error, "Its %s has a control character in it.", key);
}

static bool read_number(const char *key, int64_t min, int64_t max, int64_t *number, Error *error)
{
    char text[24];
    int length = page_link_option(key, text, sizeof text);
    if (length < 0)
        return true;
    return (length < (int)sizeof text && text_to_int(text, number) && *number >= min &&
            *number <= max) ||
           error_input(error, "Its %s must be a whole number from %" PRId64 " to %" PRId64 ".", key,
                       min, max);
}

static bool read_fov(CameraDef *camera, Error *error)
{
    char text[32];
    int length = page_link_option("fov", text, sizeof text);
    return length < 0 ||
           (length < (int)sizeof text && camera_parse_fov(text, "fov", camera, error)) ||
           error_input(error, "Its fov must be a number of degrees from %d to %d.",
                       CAMERA_FOV_MIN_DEG, CAMERA_FOV_MAX_DEG);
}

// Platforms and trackers append keys of their own, so only a slip of the hand is refused.
static bool check_spelling(Error *error)
{
    static const char *const KEYS[] = {"invite", "scenario",   "params", "seed", "episodes",
                                       "match",  "match_size", "fov",    "name"};
    for (char key[24]; page_unread_link_key(key, sizeof key) >= 0;)
        for (size_t i = 0; i < COUNT_OF(KEYS); i++)
            if (spelling_distance(key, KEYS[i]) <= (strlen(KEYS[i]) > 6 ? 2 : 1))
                return error_input(error, "It has the key \"%s\". Did you mean \"%s\"?", key,
                                   KEYS[i]);
    return true;
}

bool link_options_read(LinkOptions *options, Error *error)
{
    EpisodeSetup *texts = &options->texts;
    *options = (LinkOptions){
        .plan = {.join = {.scenario = texts->scenario,
                          .params = texts->params,
                          .match = texts->match_name},
                 .input_settings = INPUT_SETTINGS_DEFAULT},
        .hello = {PROTOCOL_VERSION, "player", SILENCE_S, .wants_scenarios = true},
    };
    GamePlan *plan = &options->plan;
    int64_t match_size = 0;
    bool ok = read_text("scenario", texts->scenario, sizeof texts->scenario, error) &&
              read_text("params", texts->params, sizeof texts->params, error) &&
              read_text("match", texts->match_name, sizeof texts->match_name, error) &&
              read_text("name", options->hello.client_name, NAME_SIZE, error) &&
              read_number("seed", 0, INT64_MAX, &plan->join.seed, error) &&
              read_number("episodes", 1, INT32_MAX, &plan->episodes, error) &&
              read_number("match_size", 1, MATCH_SEATS_MAX, &match_size, error) &&
              read_fov(&plan->camera, error) && check_spelling(error);
    plan->join.match_size = (int)match_size;
    return ok;
}

bool link_options_leave_world_open(const LinkOptions *options)
{
    const EpisodeSetup *texts = &options->texts;
    return !texts->scenario[0] && !texts->params[0] && !texts->match_name[0] &&
           options->plan.episodes == 0;
}

void link_options_forget_world(LinkOptions *options)
{
    GamePlan *plan = &options->plan;
    options->texts = (EpisodeSetup){0};
    plan->episodes = plan->join.match_size = 0;
    plan->join.seed = MAX(plan->join.seed, 0);
    plan->camera = (CameraDef){0};
    text_make_printable(options->hello.client_name);
}
