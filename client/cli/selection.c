#include "client/cli/selection.h"

#include "client/cli/queries.sql.h"
#include "client/dataset/read/query.h"
#include "common/base/text.h"
#include "common/store/reader.h"
#include "common/store/store.h"

const Option *selection_table(Selection *selection)
{
    *selection = (Selection){
        .table =
            {
                {"--all", NULL, "every episode that has ended", .flag = &selection->all},
                {"--where", "CONDITION", "those that meet a SQL condition on episodes",
                 .text = &selection->where},
            },
    };
    return selection->table;
}

static int ways_given(const Selection *selection, const Call *call)
{
    return (call->arguments.count > 1) + selection->all + (selection->where != NULL);
}

bool selection_is_given(const Selection *selection, const Call *call)
{
    return ways_given(selection, call) > 0;
}

bool selection_check(const Selection *selection, const Call *call, Error *error)
{
    if (ways_given(selection, call) != 1)
        return error_input(error,
                           "choose episodes in one way: by id, or with last, --all or --where");
    sqlite3 *database = store_open_for_reading(call->arguments.items[0], error);
    sqlite3_close(database);
    return database != NULL;
}

// Takes over the query.
static bool add_results(Selection *selection, sqlite3_stmt *query, Error *error)
{
    while (query && query_step(query, error))
        array_push(&selection->episode_ids, query_text(query, 0));
    sqlite3_finalize(query);
    return error->kind == ERROR_NONE;
}

static bool add_named(Selection *selection, sqlite3 *database, const char *store, const char *name,
                      Error *error)
{
    size_t before = selection->episode_ids.count;
    if (text_equal(name, "last")) {
        if (!add_results(selection, query_prepare(database, error, SQL_SELECT_LAST), error))
            return false;
        if (selection->episode_ids.count == before)
            return error_input(error, "%s has no episodes", store);
    } else {
        EpisodeRow episode;
        if (!reader_episode(database, name, &episode, error) && error->kind == ERROR_INPUT)
            return error_input(error, "%s. Give an id from `simtrace list %s`, or see --help",
                               error->message, store);
        array_push(&selection->episode_ids, text_duplicate(name));
    }
    char **ids = selection->episode_ids.items;
    for (size_t i = 0; i < before && selection->episode_ids.count > before; i++)
        if (text_equal(ids[i], ids[before]))
            free(ids[--selection->episode_ids.count]);
    return true;
}

bool selection_resolve(Selection *selection, const Call *call, Error *error)
{
    const char *store = call->arguments.items[0];
    sqlite3 *database = store_open_for_reading(store, error);
    bool ok = database != NULL;
    if (ok && call->arguments.count == 1)
        ok = add_results(selection,
                         query_prepare(database, error, SQL_SELECT_WHERE,
                                       selection->where ? selection->where : "1"),
                         error);
    for (size_t i = 1; ok && i < call->arguments.count; i++)
        ok = add_named(selection, database, store, call->arguments.items[i], error);
    sqlite3_close(database);
    return ok;
}

bool selection_choice(const Selection *selection, const Call *call, size_t first_name,
                      Choice *choice, Error *error)
{
    *choice = (Choice){call->arguments.items + first_name, call->arguments.count - first_name,
                       selection->where};
    return (choice->name_count > 0) + selection->all + (selection->where != NULL) <= 1 ||
           error_input(error, "choose episodes in one way: by id, or with last, --all or --where");
}

void selection_free(Selection *selection)
{
    array_for_each (id, &selection->episode_ids)
        free(*id);
    array_free(&selection->episode_ids);
}
