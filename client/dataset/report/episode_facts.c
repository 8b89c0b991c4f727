#include "client/dataset/report/episode_facts.h"

#include <jansson.h>

#include "common/base/text.h"
#include "common/codec/scene_codec.h"

void episode_player_kind(const EpisodeRow *row, char name[NAME_SIZE])
{
    json_t *settings = json_loads(row->setup.settings, 0, NULL);
    const char *bot = json_string_value(json_object_get(settings, "bot"));
    const char *suffix = row->branch_frame > 0 ? " (branch)" : "";
    bool names_bot = bot && row->setup.mode == MODE_BOT && strlen(bot) + strlen(suffix) < NAME_SIZE;
    snprintf(name, NAME_SIZE, "%s%s", names_bot ? bot : MODE_NAMES[row->setup.mode], suffix);
    json_decref(settings);
}

// Only running a script would tell for certain, so this errs toward true.
static bool script_may_give_success(const Episode *episode)
{
    static const char *const WAYS_TO_END[] = {"EndEpisode", "CheckEnd", NULL};
    static const char *const SUCCESS_WORDS[] = {"Success", "\"goal\"", "'goal'", NULL};
    return episode_scripts_mention(episode, WAYS_TO_END) &&
           episode_scripts_mention(episode, SUCCESS_WORDS);
}

WorldAims episode_world_aims(const Episode *episode)
{
    if (episode_is_foreign(&episode->row))
        return (WorldAims){true, true};
    WorldAims aims = {script_may_give_success(episode), episode_is_shared(episode)};
    Scene scene;
    if (!scene_decode(bytes_span(&episode->scene), &episode->assets, &scene, &(Error){0}))
        return aims;
    aims.has_success |= scene.goal_size_cm.x > 0;
    array_for_each (actor, &scene.actors)
        aims.has_targets |= (actor->flags & (ACTOR_TARGET | ACTOR_CHARACTER)) != 0;
    scene_free(&scene);
    return aims;
}
