#include "client/dataset/read/episode_filter.h"

#include "client/dataset/read/catalog.h"
#include "client/dataset/read/query.h"
#include "client/dataset/read/source.sql.h"
#include "common/base/log.h"
#include "common/base/text.h"

// Takes over the query, which may be NULL after a failure.
static bool add_results(sqlite3_stmt *query, StringList *chosen, Error *error)
{
    while (query && query_step(query, error))
        array_push(chosen, query_text(query, 0));
    sqlite3_finalize(query);
    return error->kind == ERROR_NONE;
}

// The condition may well hold for it, so whoever reads it gets to report it.
static void choose_unreadable(void *chosen, const LoadedEpisode *loaded)
{
    array_push((StringList *)chosen, text_duplicate(loaded->name));
}

static bool choose_where(const Source *source, const char *where, StringList *chosen, Error *error)
{
    sqlite3 *database = catalog_open(
        source, (CatalogRequest){false, chosen, choose_unreadable, .condition = where}, error);
    bool ok = database &&
              add_results(query_prepare(database, error, SQL_CHOOSE_WHERE, where), chosen, error);
    sqlite3_close(database);
    string_list_sort(chosen);
    return ok;
}

static bool choose_last(const Source *source, StringList *chosen, Error *error)
{
    size_t before = chosen->count;
    bool ok = true;
    if (source->kind == SOURCE_STORE) {
        sqlite3 *database = catalog_open(source, (CatalogRequest){0}, error);
        ok =
            database && add_results(query_prepare(database, error, SQL_CHOOSE_LAST), chosen, error);
        sqlite3_close(database);
    } else if (source->names.count > 0) {
        array_push(chosen, text_duplicate(source->names.items[source->names.count - 1]));
    }
    return ok && (chosen->count > before || error_input(error, "%s has no episodes", source->path));
}

static bool choose_match(const Source *source, const char *match_id, StringList *chosen,
                         Error *error)
{
    StringList unreadable = {0};
    sqlite3 *database = catalog_open(
        source, (CatalogRequest){.context = &unreadable, .on_unreadable = choose_unreadable},
        error);
    size_t before = chosen->count;
    bool ok = database && add_results(query_prepare(database, error, SQL_CHOOSE_MATCH, match_id),
                                      chosen, error);
    sqlite3_close(database);
    array_for_each (name, &unreadable)
        log_line("%s cannot be read, and may be a part of %s", *name, match_id);
    string_list_free(&unreadable);
    return ok && (chosen->count > before ||
                  error_input(error, "there is no match %s. Give an id from `simtrace list %s`",
                              match_id, source->path));
}

static bool choose_named(const Source *source, const char *name, StringList *chosen, Error *error)
{
    if (text_equal(name, "last"))
        return choose_last(source, chosen, error);
    if (source_is_match_id(name) && !source_has(source, name))
        return choose_match(source, name, chosen, error);
    if (!source_has(source, name))
        return error_input(
            error, "there is no episode %s. Give an id from `simtrace list %s`, or see --help",
            name, source->path);
    array_push(chosen, text_duplicate(name));
    return true;
}

static void drop_repeats(StringList *chosen)
{
    StringList kept = {0};
    array_for_each (name, chosen) {
        if (string_list_find(&kept, *name) < kept.count)
            free(*name);
        else
            array_push(&kept, *name);
    }
    array_free(chosen);
    *chosen = kept;
}

bool episode_filter_of_players(sqlite3 *catalog, const EpisodeRow *episode, int32_t world_frame,
                               StringList *players, Error *error)
{
    return add_results(query_prepare(catalog, error, SQL_CHOOSE_PLAYERS, episode->match_id,
                                     world_frame, episode->pawn),
                       players, error);
}

bool episode_filter_apply(EpisodeFilter filter, Source *source, Error *error)
{
    if (source->is_whole && source->kind != SOURCE_STORE)
        return true;
    StringList chosen = {0};
    bool ok = filter.name_count > 0 ||
              choose_where(source, filter.where ? filter.where : "1", &chosen, error);
    for (size_t i = 0; ok && i < filter.name_count; i++)
        ok = choose_named(source, filter.names[i], &chosen, error);
    if (filter.name_count > 0)
        drop_repeats(&chosen);
    string_list_free(&source->names);
    source->names = chosen;
    return ok;
}
