#include "common/archive/episode_layout.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "common/codec/scene_codec.h"
#include "common/scene/layout_hash.h"
#include "common/store/reader.h"

// Returns whether the scene could be decoded.
static bool set_layout(EpisodeRow *row, const Episode *holder)
{
    Scene scene;
    bool has_scene = holder->scene.count > 0 &&
                     scene_decode(bytes_span(&holder->scene), &holder->assets, &scene, &(Error){0});
    row->layout_seed = row->setup.seed;
    TEXT_COPY(row->layout_hash, row->course_hash);
    if (has_scene) {
        TEXT_FORMAT(row->layout_hash, "%016" PRIx64, scene_layout_hash(&scene));
        scene_free(&scene);
    }
    return has_scene;
}

void episode_fill_layout(Episode *episode)
{
    if (!episode->row.layout_hash[0])
        set_layout(&episode->row, episode);
}

bool episode_fill_stored_layout(sqlite3 *database, EpisodeRow *row, Episode *cache, Error *error)
{
    if (row->layout_hash[0])
        return true;
    cache->row = *row;
    cache->scene.count = 0;
    if (!reader_scene(database, cache, error))
        return false;
    if (set_layout(row, cache) || cache->scene.count == 0)
        return true;

    // It uses other assets than the last one did.
    Episode with_assets = {.row = *row};
    bool ok = reader_scene(database, &with_assets, error) &&
              reader_influences(database, &with_assets, error);
    episode_free(cache);
    *cache = with_assets;
    set_layout(row, cache);
    return ok;
}
