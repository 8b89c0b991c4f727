#include "client/dataset/binding/binding.h"
#include "client/dataset/export/episode_splits.h"

Source *binding_source_open(const char *const *paths, size_t count, Error *error)
{
    C_LOCALE_SCOPE;
    EpisodeFilter filter = {0};
    if (count == 1 && source_kind_at(paths[0]) == SOURCE_STORE)
        filter.where = "0";
    Source *source = memory_new(1, sizeof *source);
    if (source_open_all(source, paths, count, filter, error))
        return source;
    binding_source_close(source);
    return NULL;
}

void binding_source_close(Source *source)
{
    source_close(source);
    free(source);
}

void binding_source_rest(const Source *source)
{
    source_close_idle_connections(source);
}

bool binding_source_is_store(const Source *source)
{
    return source->kind == SOURCE_STORE;
}

bool binding_split(const Source *source, SplitRule rule, int64_t split_seed,
                   const char *const *episode_ids, size_t count, int8_t (*splits)[2], Error *error)
{
    C_LOCALE_SCOPE;
    Placement *placements = memory_new(count + 1, sizeof *placements);
    bool ok = episode_splits_find(source, rule, split_seed, episode_ids, count, placements, error);
    for (size_t i = 0; i < count; i++) {
        splits[i][0] = (int8_t)placements[i].split;
        splits[i][1] = (int8_t)placements[i].layout_split;
    }
    free(placements);
    return ok;
}
