#include "client/cli/commands/commands.h"
#include "client/cli/commands/queries.sql.h"
#include "client/cli/selection.h"
#include "client/control/daemon_link.h"
#include "client/dataset/read/query.h"
#include "client/util/progress.h"
#include "common/base/text.h"
#include "common/store/store.h"

static const Usage USAGE = {
    "simtrace delete",
    "STORE EPISODES",
    "Deletes episodes with their rows and images. EPISODES is ids of episodes or matches, last,\n"
    "--all or --where. The rest of a match, and an episode's branches, stay and still replay.\n"
    "--leftovers takes the place of EPISODES, after episodes were deleted with SQL.",
    "simtrace delete runs --where \"status = 'incomplete' OR end_reason = 'manual_abort'\"",
    1,
    SIZE_MAX,
};

typedef struct Deletion {
    const Selection *selection;
    Progress progress;
    int64_t answered;
    json_t *deleted;
    Error first_failure;
} Deletion;

static json_t *ids_json(const Selection *selection)
{
    json_t *ids = json_array();
    array_for_each (id, &selection->episode_ids)
        json_array_append_new(ids, json_string(*id));
    return ids;
}

// The episodes that stay, and share a match with a chosen one or branch from it.
static json_t *find_relatives(const Command *call, const Selection *selection, Error *error)
{
    sqlite3 *database = store_open_for_reading(call->arguments.items[0], error);
    if (!database)
        return NULL;
    json_t *ids = ids_json(selection);
    char *list = json_dumps(ids, JSON_COMPACT);
    json_t *relatives =
        query_rows_json(query_prepare(database, error, SQL_SELECT_RELATIVES, list), error);
    free(list);
    json_decref(ids);
    sqlite3_close(database);
    return relatives;
}

static void print_relatives(const json_t *relatives)
{
    const char *previous = "";
    for (size_t i = 0; i < json_array_size(relatives); i++) {
        const char *id, *relation, *of;
        if (json_unpack(json_array_get(relatives, i), "{ss ss ss}", "episode_id", &id, "relation",
                        &relation, "of", &of) != 0)
            continue;
        if (!text_equal(of, previous))
            printf(text_equal(relation, "match")
                       ? "These episodes of %s stay, and still replay and show every pawn:\n"
                       : "These branches of %s stay, and still replay from their own frames:\n",
                   of);
        printf("  %s\n", id);
        previous = of;
    }
}

// Takes over the ids.
static void print_result(Command *call, size_t deleted, json_t *ids, json_t *relatives)
{
    json_t *result = json_pack("{sI so}", "deleted", (json_int_t)deleted, "episode_ids", ids);
    if (json_array_size(relatives) > 0)
        json_object_set(result, "remaining", relatives);
    if (!command_print_json(call, result))
        print_relatives(relatives);
}

static json_t *make_request(void *context, size_t index)
{
    const Deletion *deletion = context;
    return json_pack("{ss ss}", "command", "delete", "episode_id",
                     deletion->selection->episode_ids.items[index]);
}

static void take_reply(void *context, size_t index, json_t *reply)
{
    (void)index;
    Deletion *deletion = context;
    Error failure;
    if (daemon_reply_is_ok(reply, &failure))
        json_array_append(deletion->deleted, json_object_get(reply, "deleted"));
    else if (deletion->first_failure.kind == ERROR_NONE)
        deletion->first_failure = failure;
    progress_update(&deletion->progress, ++deletion->answered, 0);
}

static bool delete_selected(Command *call, DaemonLink *daemon, const Selection *selection,
                            Error *error)
{
    json_t *relatives = find_relatives(call, selection, error);
    if (!relatives)
        return false;
    size_t count = selection->episode_ids.count;
    Deletion deletion = {selection, progress_start((int64_t)count, "episodes"),
                         .deleted = json_array()};
    bool asked = daemon_link_ask_all(
        daemon, &(RequestSeries){count, &deletion, make_request, take_reply}, error);
    progress_erase(&deletion.progress);

    size_t deleted = json_array_size(deletion.deleted);
    if (!call->json)
        printf("Deleted %zu episode%s\n", deleted, text_plural((int64_t)deleted));
    print_result(call, deleted, deletion.deleted, relatives);
    json_decref(relatives);
    return asked &&
           (deleted == count || error_failed(error, "%zu could not be deleted: %s", count - deleted,
                                             deletion.first_failure.message));
}

static bool preview(Command *call, Selection *selection, Error *error)
{
    json_t *relatives =
        selection_resolve(selection, call, error) ? find_relatives(call, selection, error) : NULL;
    if (!relatives)
        return false;
    array_for_each (id, &selection->episode_ids)
        if (!call->json)
            printf("Would delete %s\n", *id);
    print_result(call, 0, ids_json(selection), relatives);
    json_decref(relatives);
    return true;
}

static bool delete_through_daemon(Command *call, Selection *selection, Error *error)
{
    DaemonLink daemon;
    if (!daemon_link_open(&daemon, call->arguments.items[0], error))
        return false;
    bool ok = selection_resolve(selection, call, error) &&
              delete_selected(call, &daemon, selection, error);
    daemon_link_close(&daemon);
    return ok;
}

static bool delete_leftovers(Command *call, Error *error)
{
    const char *store = call->arguments.items[0];
    sqlite3 *database = store_open_for_reading(store, error);
    sqlite3_close(database);
    DaemonLink daemon;
    if (!database || !daemon_link_open(&daemon, store, error))
        return false;
    json_t *reply = daemon_link_ask(
        &daemon, json_pack("{ss sb}", "command", "delete", "leftovers", true), error);
    daemon_link_close(&daemon);
    if (!reply)
        return false;
    json_int_t rows = json_integer_value(json_object_get(reply, "rows"));
    json_int_t folders = json_integer_value(json_object_get(reply, "folders"));
    if (!command_print_json(call, reply))
        printf("Deleted %lld row%s and %lld image folder%s that belonged to no episode\n", rows,
               text_plural(rows), folders, text_plural(folders));
    return true;
}

bool cli_delete(Command *call, Error *error)
{
    bool dry_run = false, leftovers = false;
    const Option own[] = {
        {"--dry-run", NULL, "only name the episodes", .flag = &dry_run},
        {"--leftovers", NULL, "the rows and images that belong to no episode", .flag = &leftovers},
        {0},
    };
    Selection selection;
    if (!command_parse(call, &USAGE, OPTION_TABLES(selection_table(&selection), own), error))
        return false;
    if (leftovers && (dry_run || selection_is_given(&selection, call)))
        return error_input(error,
                           "--leftovers takes no episodes and no --dry-run. To see what it "
                           "would delete, run: simtrace doctor %s",
                           call->arguments.items[0]);
    if (leftovers)
        return delete_leftovers(call, error);
    bool ok = selection_check(&selection, call, error) &&
              (dry_run ? preview : delete_through_daemon)(call, &selection, error);
    selection_free(&selection);
    return ok;
}
