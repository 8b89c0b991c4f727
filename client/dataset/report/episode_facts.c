#include "client/dataset/report/episode_facts.h"

#include <jansson.h>

#include "common/base/text.h"
#include "common/codec/scene_codec.h"

void episode_player_kind(const EpisodeRow *row, char name[NAME_SIZE])
{
    json_t *settings = json_loads(row->setup.settings, 0, NULL);
    const char *bot = json_string_value(json_object_get(settings, "bot"));
    bool names_bot = bot && row->setup.mode == MODE_BOT && strlen(bot) < NAME_SIZE;
    snprintf(name, NAME_SIZE, "%s", names_bot ? bot : MODE_NAMES[row->setup.mode]);
    json_decref(settings);
}

WorldAims episode_world_aims(const Episode *episode)
{
    static const char *const SUCCESS_WORDS[] = {"Success", "\"goal\"", "'goal'", NULL};
    if (episode_is_foreign(&episode->row))
        return (WorldAims){true, true};
    WorldAims aims = {episode_scripts_mention(episode, SUCCESS_WORDS), episode_is_shared(episode)};
    Scene scene;
    if (!scene_decode(bytes_span(&episode->scene), &episode->assets, &scene, &(Error){0}))
        return aims;
    aims.has_success |= scene.goal_size_cm.x > 0;
    array_for_each (actor, &scene.actors)
        aims.has_targets |= (actor->flags & (ACTOR_TARGET | ACTOR_CHARACTER)) != 0;
    scene_free(&scene);
    return aims;
}
