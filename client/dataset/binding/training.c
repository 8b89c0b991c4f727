#include "client/dataset/binding/binding.h"
#include "client/dataset/check/check.h"
#include "client/dataset/read/catalog.h"
#include "common/base/text.h"
#include "common/store/statement.h"
#include "common/store/statements.sql.h"

typedef struct Selector {
    const Source *source;
    const TrainingFilter *filter;
    Statement select_row; // of a store or a union only
    LoadedEpisode loaded;
    ActionSpans spans;
} Selector;

static bool read_whole(Selector *selector, const char *episode_id, Error *error)
{
    return source_read(selector->source, episode_id, &selector->loaded) ||
           loaded_episode_is_valid(&selector->loaded, ERROR_FAILED, error);
}

// Its row tells all of most episodes, which is why a large store or union opens quickly.
static bool read_row(Selector *selector, const char *episode_id, Error *error)
{
    if (!selector->select_row.handle)
        return read_whole(selector, episode_id, error);
    EpisodeRow wanted = {0};
    TEXT_COPY(wanted.episode_id, episode_id);
    loaded_episode_free(&selector->loaded);
    statement_bind(&selector->select_row, &wanted);
    bool found = statement_next(&selector->select_row, &selector->loaded.episode.row, error);
    sqlite3_reset(selector->select_row.handle);
    return found || read_whole(selector, episode_id, error); // which says what is wrong
}

static bool classify_episode(Selector *selector, const char *episode_id, ExportStatus *status,
                             Error *error)
{
    LoadedEpisode *loaded = &selector->loaded;
    selector->spans.count = 0;
    if (!read_row(selector, episode_id, error))
        return false;
    const EpisodeRow *row = &loaded->episode.row;
    *status = training_filter_episode(selector->filter, selector->source, row, &selector->spans);
    if (*status != EXPORT_USED ||
        !(loaded->was_read || training_filter_needs_frames(selector->filter, row)))
        return true;
    if (!loaded->was_read && !read_whole(selector, episode_id, error))
        return false;
    if (!check_rows(loaded))
        return loaded_episode_is_valid(loaded, ERROR_FAILED, error);
    if (!training_filter_frames(selector->filter, &loaded->episode, &selector->spans, &(int32_t){0},
                                error))
        return false;
    if (selector->spans.count == 0)
        *status = EXPORT_FILLED;
    return true;
}

bool binding_training_spans(const Source *source, const TrainingFilter *filter,
                            const char *const *episode_ids, size_t count, const char **reasons,
                            BindingSpans *spans, Error *error)
{
    C_LOCALE_SCOPE;
    Selector selector = {source, filter};
    sqlite3 *database = NULL;
    bool ok = (source->kind != SOURCE_STORE && source->kind != SOURCE_UNION) ||
              ((database = catalog_open(source, (CatalogRequest){0}, error)) &&
               statement_prepare(&selector.select_row, database, SQL_SELECT_EPISODE, EPISODE_FIELDS,
                                 error));
    for (size_t i = 0; ok && i < count; i++) {
        ExportStatus status = EXPORT_INVALID;
        ok = classify_episode(&selector, episode_ids[i], &status, error);
        reasons[i] = status == EXPORT_USED ? NULL : EXPORT_STATUS_NAMES[status];
        array_for_each (span, &selector.spans)
            array_push(spans, (BindingSpan){(int32_t)i, *span});
    }
    statement_finalize(&selector.select_row);
    sqlite3_close(database);
    loaded_episode_free(&selector.loaded);
    array_free(&selector.spans);
    return ok;
}

void binding_spans_free(BindingSpans *spans)
{
    array_free(spans);
}
