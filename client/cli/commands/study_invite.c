// study invite. A participant's invite is an ordinary one, made out to their pseudonym.
#include "client/cli/commands/commands.h"
#include "client/cli/commands/invite.h"
#include "client/cli/commands/study.h"
#include "client/cli/commands/study.sql.h"
#include "client/control/daemon_link.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/store/statement.h"
#include "common/store/store.h"
#include "proto/control/player_url.h"
#include "proto/wire/enet_host.h"
#include "proto/wire/limits.h"

static const Usage USAGE = {
    "simtrace study invite",
    "STORE [STUDY]",
    "Adds participants, and prints each one's pseudonym and link. A link is a secret, and is "
    "shown\n"
    "only once. `simtrace play --invite` takes it too.",
    "simtrace study invite runs --count 20 --url https://lab.example.org/ > links.txt",
    1,
    2,
};

typedef struct Invitation {
    int64_t count;
    const char *url_text, *address, *replaced;
    bool is_native;
    WebUrl url;
    char study[NAME_SIZE];
    DaemonLink daemon;
    json_t *made;
} Invitation;

static bool find_study_of(sqlite3 *database, Invitation *invitation, Error *error)
{
    Statement query;
    bool ok = statement_prepare(&query, database, SQL_SELECT_STANDING_PARTICIPANT, NULL, error);
    if (ok) {
        sqlite3_bind_text(query.handle, 1, invitation->replaced, -1, SQLITE_STATIC);
        ok = sqlite3_step(query.handle) == SQLITE_ROW ||
             error_input(error, "--replace takes the pseudonym of a participant who has not "
                                "withdrawn. See them with: simtrace study status");
    }
    if (ok)
        TEXT_COPY(invitation->study, (const char *)sqlite3_column_text(query.handle, 0));
    statement_finalize(&query);
    return ok;
}

static bool prepare(Invitation *invitation, const Arguments *arguments, Error *error)
{
    const char *store = arguments->items[0];
    if (invitation->replaced && invitation->count)
        return error_input(error, "--replace cannot go with --count");
    if (invitation->is_native && invitation->url_text)
        return error_input(error, "--native cannot go with --url");
    sqlite3 *database = store_open_for_reading(store, error);
    bool ok =
        database && (invitation->replaced
                         ? find_study_of(database, invitation, error)
                         : study_choose(database, arguments->count > 1 ? arguments->items[1] : NULL,
                                        false, invitation->study, error));
    sqlite3_close(database);
    if (!ok || (invitation->address && !address_check(invitation->address, error)))
        return false;
    return invitation->is_native ||
           web_url_find(store, invitation->url_text, &invitation->url, error) ||
           error_input(error, "%s. For the native player alone, add --native", error->message);
}

static bool invite(Invitation *invitation, const char *name, Error *error)
{
    json_t *reply = daemon_link_ask(&invitation->daemon,
                                    json_pack("{ss ss si ss*}", "command", "invite", "name", name,
                                              "seats", 1, "address", invitation->address),
                                    error);
    if (!reply)
        return false;
    const char *text = json_string_value(json_object_get(reply, "invite"));
    LinkText link = web_url_format_link(&invitation->url, text, true);
    json_array_append_new(invitation->made,
                          json_pack("{ss ss ss? ss sO}", "participant", name, "study",
                                    invitation->study, "link",
                                    invitation->is_native ? NULL : link.text, "invite", text,
                                    "address", json_object_get(reply, "address")));
    json_decref(reply);
    return true;
}

static bool invite_all(Invitation *invitation, Error *error)
{
    DaemonLink *daemon = &invitation->daemon;
    const char *replaced = invitation->replaced;
    if (replaced) {
        // It may have been revoked already.
        json_decref(daemon_link_ask(
            daemon, json_pack("{ss ss}", "command", "revoke", "name", replaced), &(Error){0}));
        return invite(invitation, replaced, error);
    }
    json_t *reply = daemon_link_ask(daemon,
                                    json_pack("{ss ss sI}", "command", "study_enrol", "study",
                                              invitation->study, "count",
                                              (json_int_t)MAX(invitation->count, 1)),
                                    error);
    const json_t *names = json_object_get(reply, "participants");
    bool ok = reply != NULL;
    for (size_t i = 0; ok && i < json_array_size(names); i++)
        ok = invite(invitation, json_string_value(json_array_get(names, i)), error);
    json_decref(reply);
    return ok;
}

static void print(Command *call, const Invitation *invitation)
{
    const json_t *made = invitation->made;
    if (invitation->is_native && json_is_null(json_object_get(json_array_get(made, 0), "address")))
        log_line("the invites have no address, so people must also give --server HOST:PORT. To "
                 "include one, use --address");
    invite_make_output_private();
    if (command_print_json(call, json_incref(invitation->made)))
        return;
    for (size_t i = 0; i < json_array_size(made); i++) {
        const json_t *each = json_array_get(made, i);
        printf("%s\t%s\n", json_string_value(json_object_get(each, "participant")),
               json_string_value(json_object_get(each, invitation->is_native ? "invite" : "link")));
    }
}

bool cli_study_invite(Command *call, Error *error)
{
    Invitation invitation = {0};
    const Option own[] = {
        {"--count", "N", "how many participants (default 1)", .integer = &invitation.count,
         .min = 1, .max = INVITES_MAX},
        {"--url", "URL", "where people reach simtrace web (default: where it last served)",
         .text = &invitation.url_text},
        {"--native", NULL, "print plain invites for simtrace play, in place of links",
         .flag = &invitation.is_native},
        {"--address", "HOST:PORT", "where simtrace play reaches the server; kept for later invites",
         .text = &invitation.address},
        {"--replace", "PARTICIPANT", "revoke their link and print a new one; their place is kept",
         .text = &invitation.replaced},
        {0},
    };
    if (!command_parse(call, &USAGE, OPTION_TABLES(own), error) ||
        !prepare(&invitation, &call->arguments, error) ||
        !daemon_link_open(&invitation.daemon, call->arguments.items[0], error))
        return false;
    invitation.made = json_array();
    bool ok = invite_all(&invitation, error);
    if (ok && invitation.is_native)
        invite_warn_if_unused(&invitation.daemon);
    daemon_link_close(&invitation.daemon);
    // Those that were made cannot be shown later.
    if (json_array_size(invitation.made) > 0)
        print(call, &invitation);
    json_decref(invitation.made);
    return ok;
}
