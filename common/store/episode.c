#include "common/store/episode.h"

#include <jansson.h>

#include "common/asset/asset_cache.h"
#include "common/base/text.h"

bool episode_is_shared(const Episode *episode)
{
    array_for_each (influence, &episode->influences)
        if (influence->kind == INFLUENCE_JOIN)
            return true;
    return false;
}

void episode_free(Episode *episode)
{
    if (episode->source)
        episode->source->ops->close(episode->source);
    array_free(&episode->influences);
    array_free(&episode->scene);
    asset_set_free(&episode->assets);
    *episode = (Episode){0};
}

// Any client may write settings, so a value that is no possible stride means no skip.
#define FRAME_SKIP_MAX 1800

bool episode_scripts_mention(const Episode *episode, const char *const *words)
{
    array_for_each (asset, &episode->assets) {
        const Bytes *text = &(*asset)->bytes;
        for (const char *const *word = words; (*asset)->kind == ASSET_SCRIPT && *word; word++)
            if (text->count > 0 && memmem(text->items, text->count, *word, strlen(*word)))
                return true;
    }
    return false;
}

int32_t episode_frame_skip(const EpisodeRow *row)
{
    json_t *settings = json_loads(row->setup.settings, 0, NULL);
    double skip = json_number_value(json_object_get(settings, "frame_skip"));
    json_decref(settings);
    return skip >= 1 && skip <= FRAME_SKIP_MAX && skip == trunc(skip) ? (int32_t)skip : 1;
}

bool episode_is_uncounted(const EpisodeRow *row)
{
    if (row->round.study[0])
        return !row->round.counted;
    json_t *settings = json_loads(row->setup.settings, 0, NULL);
    bool is_uncounted = json_is_true(json_object_get(settings, "uncounted"));
    json_decref(settings);
    return is_uncounted;
}

void episode_settings_for_copy(const EpisodeRow *original, char settings[SETTINGS_SIZE])
{
    int32_t skip = episode_frame_skip(original);
    json_t *object = json_pack("{so* so*}", "frame_skip", skip > 1 ? json_integer(skip) : NULL,
                               "uncounted", episode_is_uncounted(original) ? json_true() : NULL);
    char *text = json_dumps(object, JSON_COMPACT);
    text_copy(settings, SETTINGS_SIZE, text);
    free(text);
    json_decref(object);
}
