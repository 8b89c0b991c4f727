#include "client/web/store_browser/episode_search.h"

#include <string.h>

#include "client/dataset/read/query.h"
#include "client/web/store_browser/episode_search.sql.h"
#include "client/web/store_browser/limits.h"
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/store/store.h"

#define STEPS_BETWEEN_CHECKS 10000

typedef struct Column {
    const char *name, *sql;
    bool has_menu;
} Column;

// The list can be sorted by each. The first is the default.
static const Column COLUMNS[] = {
    {"started_utc", "started_utc"},
    {"scenario", "scenario", true},
    {"mode", "mode", true},
    {"seed", "episodes.seed"},
    {"outcome", SQL_SEARCH_OUTCOME, true},
    {"frame_count", "frame_count"},
    {"total_reward", "total_reward"},
    {"client_name", "client_name", true},
    {"tag", "tag", true},
};

typedef struct Search {
    const BrowseRequest *request;
    sqlite3 *database;
    int64_t deadline_ns;
} Search;

static int should_stop(void *context)
{
    const Search *search = context;
    return clock_now_ns() > search->deadline_ns ||
           search->request->is_abandoned(search->request->context);
}

static bool search_open(Search *search, const char *store, const BrowseRequest *request,
                        Error *error)
{
    *search = (Search){request, store_open_for_reading(store, error),
                       clock_now_ns() + BROWSE_QUERY_TIMEOUT_S * NS_PER_S};
    if (search->database)
        sqlite3_progress_handler(search->database, STEPS_BETWEEN_CHECKS, should_stop, search);
    return search->database != NULL;
}

// Returns the result, which is NULL after a failure.
static json_t *search_close(Search *search, json_t *result, Error *error)
{
    if (!result && clock_now_ns() > search->deadline_ns)
        error_set(error, ERROR_INPUT,
                  "the search took over %d s. Narrow it, or run it with: simtrace sql",
                  BROWSE_QUERY_TIMEOUT_S);
    sqlite3_close(search->database);
    return result;
}

static const Column *find_order(const BrowseRequest *request, Error *error)
{
    const char *name = browse_request_text(request, "sort");
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++)
        if (!name || text_equal(name, COLUMNS[i].name))
            return &COLUMNS[i];
    error_set(error, ERROR_INPUT, "the list cannot be sorted by %s", name);
    return NULL;
}

// Free it with sqlite3_free. The seed must have been checked.
static char *compose_condition(const BrowseRequest *request, int64_t seed)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "status != 'recording'");
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++) {
        const char *value = browse_request_text(request, COLUMNS[i].name);
        if (value && COLUMNS[i].has_menu)
            sqlite3_str_appendf(sql, " AND %s = %Q", COLUMNS[i].sql, value);
    }
    if (browse_request_text(request, "seed"))
        sqlite3_str_appendf(sql, " AND seed = %lld", (long long)seed);
    for (const char *word = browse_request_text(request, "search"); word && *word;) {
        size_t length = strcspn(word, " ");
        if (length > 0)
            sqlite3_str_appendf(sql, SQL_SEARCH_WORD, SQL_SEARCH_OUTCOME, (int)length, word);
        word += MAX(length, 1);
    }
    // The line ends there, in case the user's condition ends in a comment.
    const char *where = browse_request_text(request, "where");
    if (where)
        sqlite3_str_appendf(sql, " AND (%s\n)", where);
    return sqlite3_str_finish(sql);
}

json_t *episode_search_json(const char *store, const BrowseRequest *request, Error *error)
{
    int64_t seed = 0, offset = 0, limit = BROWSE_PAGE_EPISODES_MAX;
    const Column *order = find_order(request, error);
    Search search;
    if (!order || !browse_request_integer(request, "seed", INT64_MIN, INT64_MAX, &seed, error) ||
        !browse_request_integer(request, "offset", 0, INT64_MAX, &offset, error) ||
        !browse_request_integer(request, "limit", 1, limit, &limit, error) ||
        !search_open(&search, store, request, error))
        return NULL;

    const char *direction = browse_request_text(request, "ascending") ? "ASC" : "DESC";
    char *condition = compose_condition(request, seed);
    json_t *counts =
        query_rows_json(query_prepare(search.database, error, SQL_SEARCH_COUNT, condition), error);
    json_t *page = counts
                       ? query_rows_json(query_prepare(search.database, error, SQL_SEARCH_PAGE,
                                                       condition, order->sql, direction, direction,
                                                       (long long)limit, (long long)offset),
                                         error)
                       : NULL;
    json_t *result = NULL;
    if (page) {
        json_int_t total = json_integer_value(json_object_get(json_array_get(counts, 0), "total"));
        result = json_pack("{sI so}", "total", total, "episodes", page);
    }
    json_decref(counts);
    sqlite3_free(condition);
    return search_close(&search, result, error);
}

static json_t *values_json(sqlite3 *database, const Column *column, Error *error)
{
    json_t *rows = query_rows_json(
        query_prepare(database, error, SQL_SEARCH_CHOICES, column->sql, BROWSE_CHOICES_MAX), error);
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_set(rows, i, json_object_get(json_array_get(rows, i), "value"));
    return rows;
}

json_t *episode_search_choices_json(const char *store, const BrowseRequest *request, Error *error)
{
    Search search;
    if (!search_open(&search, store, request, error))
        return NULL;
    json_t *choices = json_object();
    for (size_t i = 0; choices && i < COUNT_OF(COLUMNS); i++) {
        if (COLUMNS[i].has_menu &&
            json_object_set_new(choices, COLUMNS[i].name,
                                values_json(search.database, &COLUMNS[i], error)) != 0) {
            json_decref(choices);
            choices = NULL;
        }
    }
    return search_close(&search, choices, error);
}
