// study new, status and withdraw.
#include "client/cli/commands/study.h"

#include <errno.h>
#include <unistd.h>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/invite.h"
#include "client/cli/commands/study.sql.h"
#include "client/cli/table.h"
#include "client/control/daemon_link.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/store/layout.h"
#include "common/store/statement.h"
#include "common/store/store.h"
#include "proto/control/study_file.h"
#include "proto/messages/recording_options.h"

static const Usage NEW_USAGE = {
    "simtrace study new",
    "STORE FILE",
    "Adds the study that FILE describes, with a copy of its scenario. It creates the store if "
    "need\n"
    "be. FILE has lines of KEY = VALUE, and a text of several lines goes between \"\"\" and "
    "\"\"\".\n"
    "It needs seeds and consent, and may have name, scenario, set, practice_rounds, "
    "practice_seeds,\n"
    "order (fixed or shuffled), retries, instructions, capture, size, capture_every, fov, tag,\n"
    "time_limit, decline_text, completion_url and platform_id.",
    "simtrace study new runs pilot.study",
    2,
    2,
};

static const Usage STATUS_USAGE = {
    "simtrace study status",
    "STORE [STUDY]",
    "Shows how far each participant has come, and the completion code of each who has finished.",
    "simtrace study status runs",
    1,
    2,
};

static const Usage WITHDRAW_USAGE = {
    "simtrace study withdraw",
    "STORE PARTICIPANT",
    "Ends a participant's link, and erases their episodes and images for good, with the replays "
    "and\n"
    "branches of those. Exports and backups that were made before still hold them.",
    "simtrace study withdraw runs pilot-k3m9qx",
    2,
    2,
};

bool study_choose(sqlite3 *database, const char *name, bool may_be_all, char study[NAME_SIZE],
                  Error *error)
{
    Statement query;
    Bytes names = {0};
    int count = 0;
    study[0] = '\0';
    bool ok = statement_prepare(&query, database, SQL_SELECT_STUDY_NAMES, NULL, error);
    while (ok && sqlite3_step(query.handle) == SQLITE_ROW) {
        const char *each = (const char *)sqlite3_column_text(query.handle, 0);
        bytes_format(&names, "%s%s", count++ ? ", " : "", each);
        if (!name || text_equal(name, each))
            text_copy(study, NAME_SIZE, name || count == 1 ? each : "");
    }
    statement_finalize(&query);
    array_push(&names, '\0');
    if (ok && count == 0)
        ok = error_input(error, "the store has no study. Add one with: simtrace study new");
    else if (ok && !study[0] && (name || !may_be_all))
        ok = error_input(error, "after the store, name one of its studies: %s", names.items);
    array_free(&names);
    return ok;
}

// new

static void print_study(const json_t *reply, const char *store)
{
    const char *name = json_string_value(json_object_get(reply, "study"));
    size_t rounds = json_array_size(json_object_get(reply, "seeds"));
    size_t practice = json_array_size(json_object_get(reply, "practice_seeds"));
    printf("Added the study %s: %zu round%s of %s in %s order", name, rounds,
           text_plural((int64_t)rounds), json_string_value(json_object_get(reply, "scenario")),
           json_string_value(json_object_get(reply, "order")));
    if (practice > 0)
        printf(", after %zu for practice", practice);
    printf("\nInvite people with: simtrace study invite %s %s --count 20\n", store, name);
}

bool cli_study_new(Command *call, Error *error)
{
    if (!command_parse(call, &NEW_USAGE, NO_OPTIONS, error))
        return false;
    const char *store = call->arguments.items[0], *path = call->arguments.items[1];
    // The daemon reads it too. Reading it here first means that a mistake makes no store.
    StudyDraft draft;
    bool ok = study_file_read(path, &draft, error);
    study_free(&draft.study);
    Path file;
    if (!ok)
        return false;
    if (!realpath(path, file.text))
        return error_input(error, "cannot read %s: %s", path, strerror(errno));
    if (!text_is_printable(file.text, strlen(file.text)))
        return error_input(error, "the study file's path must be UTF-8. Move or rename it");
    json_t *reply = invite_ask(
        store, json_pack("{ss ss}", "command", "study_new", "file", file.text), false, error);
    if (reply && !command_print_json(call, json_incref(reply)))
        print_study(reply, store);
    json_decref(reply);
    return reply != NULL;
}

// status

static bool print_status(Command *call, sqlite3 *database, const char *study, const json_t *invites,
                         Error *error)
{
    Statement query;
    bool ok = statement_prepare(&query, database, SQL_SELECT_STUDY_STATUS, NULL, error);
    if (ok) {
        sqlite3_stmt *handle = query.handle;
        sqlite3_bind_text(handle, sqlite3_bind_parameter_index(handle, "$invites"),
                          json_dumps(invites, JSON_COMPACT | JSON_ENCODE_ANY), -1, free);
        sqlite3_bind_text(handle, sqlite3_bind_parameter_index(handle, "$study"),
                          *study ? study : NULL, -1, SQLITE_STATIC);
        ok = call->json ? table_print_json(call, handle, error) : table_print(handle, error);
    }
    statement_finalize(&query);
    return ok;
}

// Only the store's owner may read them. For anyone else they are null.
static json_t *invites_if_readable(const char *store, Error *error)
{
    if (access(path_join(store, STORE_INVITES).text, R_OK) == 0 || errno != EACCES)
        return invite_list(store, false, error);
    log_warning("only the store's owner may read its invites, so no one is shown as revoked or "
                "connected");
    return json_null();
}

bool cli_study_status(Command *call, Error *error)
{
    if (!command_parse(call, &STATUS_USAGE, NO_OPTIONS, error))
        return false;
    const char *store = call->arguments.items[0];
    const char *name = call->arguments.count > 1 ? call->arguments.items[1] : NULL;
    char study[NAME_SIZE];
    sqlite3 *database = store_open_for_reading(store, error);
    json_t *invites = database && study_choose(database, name, true, study, error)
                          ? invites_if_readable(store, error)
                          : NULL;
    bool ok = invites && print_status(call, database, study, invites, error);
    json_decref(invites);
    sqlite3_close(database);
    return ok;
}

// withdraw

// The daemon turns a withdrawn participant away whether or not their invite is still listed.
static json_t *withdraw(const char *store, const char *name, Error *error)
{
    DaemonLink daemon;
    if (!daemon_link_open(&daemon, store, error))
        return NULL;
    json_t *reply = daemon_link_ask(
        &daemon, json_pack("{ss ss}", "command", "study_withdraw", "participant", name), error);
    if (reply)
        json_decref(daemon_link_ask(
            &daemon, json_pack("{ss ss}", "command", "revoke", "name", name), &(Error){0}));
    daemon_link_close(&daemon);
    return reply;
}

bool cli_study_withdraw(Command *call, Error *error)
{
    char name[NAME_SIZE];
    if (!command_parse(call, &WITHDRAW_USAGE, NO_OPTIONS, error) ||
        !user_text_copy(name, sizeof name, call->arguments.items[1], "the participant", error))
        return false;
    const char *store = call->arguments.items[0];
    sqlite3 *database = store_open_for_reading(store, error);
    sqlite3_close(database);
    json_t *reply = database ? withdraw(store, name, error) : NULL;
    if (!reply)
        return false;
    int count = (int)json_integer_value(json_object_get(reply, "episodes_deleted"));
    if (!command_print_json(call, reply))
        printf("Withdrew %s, and erased %d episode%s. Exports and backups that were made before "
               "are not changed\n",
               name, count, text_plural(count));
    return true;
}
