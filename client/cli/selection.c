#include "client/cli/selection.h"

#include "common/store/store.h"

const Option *selection_table(Selection *selection)
{
    *selection = (Selection){
        .table =
            {
                {"--all", NULL, "every episode that has ended", .flag = &selection->all},
                {"--where", "CONDITION", "those that meet a SQL condition on episodes",
                 .text = &selection->where},
                {0},
            },
    };
    return selection->table;
}

static int ways_given(const Selection *selection, const Command *call)
{
    return (call->arguments.count > 1) + selection->all + (selection->where != NULL);
}

bool selection_is_given(const Selection *selection, const Command *call)
{
    return ways_given(selection, call) > 0;
}

bool selection_check(const Selection *selection, const Command *call, Error *error)
{
    if (ways_given(selection, call) != 1)
        return error_input(error,
                           "choose episodes in one way: by id, or with last, --all or --where");
    sqlite3 *database = store_open_for_reading(call->arguments.items[0], error);
    sqlite3_close(database);
    return database != NULL;
}

// Ids begin with the time, and end with a seed that is best read as a number.
static int compare_ids(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

bool selection_resolve(Selection *selection, const Command *call, Error *error)
{
    EpisodeFilter filter;
    Source source = {0};
    bool ok = selection_filter(selection, call, 1, &filter, error) &&
              source_open_store(&source, call->arguments.items[0], filter, error);
    if (ok && filter.name_count == 0 && source.names.count > 0)
        qsort(source.names.items, source.names.count, sizeof(char *), compare_ids);
    if (ok) {
        selection->episode_ids = source.names;
        source.names = (StringList){0};
    }
    source_close(&source);
    return ok;
}

bool selection_filter(const Selection *selection, const Command *call, size_t first_name,
                      EpisodeFilter *filter, Error *error)
{
    *filter = (EpisodeFilter){call->arguments.items + first_name,
                              call->arguments.count - first_name, selection->where};
    return (filter->name_count > 0) + selection->all + (selection->where != NULL) <= 1 ||
           error_input(error, "choose episodes in one way: by id, or with last, --all or --where");
}

void selection_free(Selection *selection)
{
    string_list_free(&selection->episode_ids);
}
