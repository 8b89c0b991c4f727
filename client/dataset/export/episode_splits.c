#include "client/dataset/export/episode_splits.h"

#include "client/dataset/export/episode_splits.sql.h"
#include "client/dataset/read/catalog.h"
#include "client/dataset/split/participants.h"
#include "client/util/parallel.h"
#include "common/archive/episode_layout.h"
#include "common/base/text.h"
#include "common/store/statement.h"

typedef struct TableRow {
    char *name;
    Placement placement;
    Lineage lineage;
} TableRow;

typedef Array(TableRow) Table;

static void add_row(Table *table, const char *name, const EpisodeRow *row)
{
    Placement placement = {row->setup.seed, text_duplicate(row->layout_hash),
                           MIN(row->layout_seed, row->setup.seed)};
    array_push(table, (TableRow){text_duplicate(name), placement, lineage_of(row)});
}

static bool read_catalog(Table *table, const Source *source, Error *error)
{
    sqlite3 *database = catalog_open(source, (CatalogRequest){0}, error);
    if (!database)
        return false;
    Statement query;
    Episode cache = {0};
    if (statement_prepare(&query, database, SQL_SELECT_LAYOUTS, EPISODE_FIELDS, error)) {
        for (EpisodeRow row = {0}; statement_next(&query, &row, error);)
            if (episode_fill_stored_layout(database, &row, &cache, &(Error){0}))
                add_row(table, row.episode_id, &row);
    }
    statement_finalize(&query);
    episode_free(&cache);
    sqlite3_close(database);
    return error->kind == ERROR_NONE;
}

typedef struct TableReader {
    Table *table;
    const Source *source;
} TableReader;

static bool read_episode(void *context, void *loaded, size_t index, Error *error)
{
    (void)error;
    const Source *source = ((TableReader *)context)->source;
    source_read(source, source->names.items[index], loaded);
    return true;
}

static bool add_episode(void *context, void *own, size_t index, Error *error)
{
    (void)index, (void)error;
    const LoadedEpisode *loaded = own;
    if (loaded->was_read)
        add_row(((TableReader *)context)->table, loaded->name, &loaded->episode.row);
    return true;
}

static bool read_episodes(Table *table, const Source *source, Error *error)
{
    TableReader reader = {table, source};
    return parallel_run(&(Parallel){source->names.count, &reader, sizeof(LoadedEpisode),
                                    read_episode, add_episode, loaded_episode_cleanup},
                        error);
}

static bool read_rows(Table *table, const Source *source, Error *error)
{
    if (source->kind == SOURCE_STORE || source->kind == SOURCE_UNION)
        return read_catalog(table, source, error);
    if (source->is_whole)
        return read_episodes(table, source, error);
    Source whole;
    bool ok = source_open_ignoring_nested(&whole, source->path, (EpisodeFilter){0}, error) &&
              read_episodes(table, &whole, error);
    source_close(&whole);
    return ok;
}

static int compare_rows(const void *a, const void *b)
{
    return strcmp(((const TableRow *)a)->name, ((const TableRow *)b)->name);
}

static Placement *find(const Table *table, const char *name)
{
    TableRow wanted = {(char *)name};
    TableRow *row = table->count > 0
                        ? bsearch(&wanted, table->items, table->count, sizeof wanted, compare_rows)
                        : NULL;
    return row ? &row->placement : NULL;
}

static bool mark_used(Table *table, const char *const *names, size_t count, Error *error)
{
    if (table->count > 1)
        qsort(table->items, table->count, sizeof *table->items, compare_rows);
    for (size_t i = 0; i < count; i++) {
        Placement *placement = find(table, names[i]);
        if (!placement)
            return error_failed(error, "%s is damaged, or was deleted while it was being read",
                                names[i]);
        placement->is_used = true;
    }
    return true;
}

static bool place_by_participant(Table *table, const Source *source, const SplitOptions *options,
                                 Error *error)
{
    Array(Lineage) all = {0};
    array_for_each (row, table) {
        row->lineage.placement = &row->placement;
        array_push(&all, row->lineage);
    }
    bool has_participants = split_place_by_participant(options, all.items, all.count);
    array_free(&all);
    return has_participants ||
           error_input(error,
                       "%s cannot be split by participant, because it has only bots with no name "
                       "and replays. Split it by seed",
                       source->path);
}

bool episode_splits_find(const Source *source, const SplitOptions *options,
                         const char *const *names, size_t count, Placement *placements,
                         Error *error)
{
    Table table = {0};
    bool ok = read_rows(&table, source, error) && mark_used(&table, names, count, error);
    if (ok) {
        Array(Placement *) all = {0};
        array_for_each (row, &table)
            array_push(&all, &row->placement);
        split_place(options, all.items, all.count);
        array_free(&all);
    }
    if (ok && count > 0 && options->unit == SPLIT_BY_PARTICIPANT)
        ok = place_by_participant(&table, source, options, error);
    for (size_t i = 0; ok && i < count; i++) {
        placements[i] = *find(&table, names[i]);
        placements[i].layout_hash = NULL;
    }
    array_for_each (row, &table) {
        free(row->name);
        free(row->placement.layout_hash);
        lineage_free(&row->lineage);
    }
    array_free(&table);
    return ok;
}
