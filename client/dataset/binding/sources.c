#include "client/dataset/binding/binding.h"
#include "client/dataset/export/episode_splits.h"
#include "client/dataset/export/export_plan.h"
#include "client/util/output_path_check.h"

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

bool binding_split(const Source *source, SplitUnit unit, SplitRule rule, int64_t split_seed,
                   const char *const *episode_ids, size_t count, SplitSet *splits,
                   const char **reasons, Error *error)
{
    C_LOCALE_SCOPE;
    Placement *placements = memory_new(count + 1, sizeof *placements);
    SplitOptions options = {unit, rule, split_seed};
    bool ok = episode_splits_find(source, &options, episode_ids, count, placements, error);
    for (size_t i = 0; i < count; i++) {
        ExportStatus status = export_status_of_conflict(placements[i].conflict);
        splits[i] = placements[i].splits;
        reasons[i] = status == EXPORT_USED ? NULL : EXPORT_STATUS_NAMES[status];
    }
    free(placements);
    return ok;
}

bool binding_fingerprint(const Source *source, const char *episode_id, uint64_t *fingerprint,
                         Error *error)
{
    C_LOCALE_SCOPE;
    LoadedEpisode loaded = {0};
    bool ok = source_read(source, episode_id, &loaded) ||
              loaded_episode_is_valid(&loaded, ERROR_FAILED, error);
    *fingerprint = ok ? export_plan_fingerprint(&loaded.episode, &(Sha256Text){0}) : 0;
    loaded_episode_free(&loaded);
    return ok;
}

bool binding_check_output_path(const char *path, Error *error)
{
    return output_path_resolve_shared(path, &(Path){0}, error);
}
