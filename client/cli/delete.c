#include "client/cli/daemon_link.h"
#include "client/cli/selection.h"
#include "client/work/progress.h"
#include "common/base/text.h"

static const Usage USAGE = {
    "simtrace delete",
    "STORE EPISODES",
    "Deletes episodes with their rows and images. EPISODES is ids, last, --all or --where.",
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

static bool delete_selected(Call *call, DaemonLink *daemon, const Selection *selection,
                            Error *error)
{
    size_t count = selection->episode_ids.count;
    Deletion deletion = {selection, progress_start((int64_t)count, "episodes"),
                         .deleted = json_array()};
    bool asked = daemon_link_ask_all(
        daemon, &(RequestSeries){count, &deletion, make_request, take_reply}, error);
    progress_erase(&deletion.progress);

    size_t deleted = json_array_size(deletion.deleted);
    if (!call_print_json(call, json_pack("{sI so}", "deleted", (json_int_t)deleted, "episode_ids",
                                         deletion.deleted)))
        printf("Deleted %zu episode%s\n", deleted, text_plural((int64_t)deleted));
    return asked &&
           (deleted == count || error_failed(error, "%zu could not be deleted: %s", count - deleted,
                                             deletion.first_failure.message));
}

static bool preview(Call *call, Selection *selection, Error *error)
{
    bool ok = selection_resolve(selection, call, error);
    json_t *ids = json_array();
    array_for_each (id, &selection->episode_ids) {
        json_array_append_new(ids, json_string(*id));
        if (ok && !call->json)
            printf("Would delete %s\n", *id);
    }
    if (ok)
        call_print_json(call, json_pack("{si sO}", "deleted", 0, "episode_ids", ids));
    json_decref(ids);
    return ok;
}

static bool delete_through_daemon(Call *call, Selection *selection, Error *error)
{
    DaemonLink daemon;
    if (!daemon_link_open(&daemon, call->arguments.items[0], error))
        return false;
    bool ok = selection_resolve(selection, call, error) &&
              delete_selected(call, &daemon, selection, error);
    daemon_link_close(&daemon);
    return ok;
}

bool cli_delete(Call *call, Error *error)
{
    bool dry_run = false;
    const Option own[] = {{"--dry-run", NULL, "only name the episodes", .flag = &dry_run}, {0}};
    Selection selection;
    bool ok = call_parse(call, &USAGE, OPTION_TABLES(selection_table(&selection), own), error) &&
              selection_check(&selection, call, error) &&
              (dry_run ? preview : delete_through_daemon)(call, &selection, error);
    selection_free(&selection);
    return ok;
}
