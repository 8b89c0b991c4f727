// invite, revoke and invites. The store's daemon keeps the list.
#include "client/cli/commands/invite.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/commands/commands.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/store/layout.h"
#include "common/store/lock.h"
#include "common/store/store.h"
#include "proto/control/player_url.h"
#include "proto/messages/recording_options.h"
#include "proto/wire/enet_host.h"

static const Usage INVITE_USAGE = {
    "simtrace invite",
    "STORE NAME",
    "Prints an invite that lets one person play on the store's server, under that name. It is a\n"
    "secret, and is shown only once. It creates the store if need be.",
    "simtrace invite runs player1 --address lab.example.org:7430 > player1.invite",
    2,
    2,
};

static const Usage REVOKE_USAGE = {
    "simtrace revoke",
    "STORE NAME",
    "Withdraws an invite, and cuts its holder off at once. Their running episodes are saved as\n"
    "manual_abort.",
    "simtrace revoke runs player1",
    2,
    2,
};

static const Usage INVITES_USAGE = {
    "simtrace invites",      "STORE", "Lists who is invited, and who is playing.",
    "simtrace invites runs", 1,       1,
};

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static int integer_at(const json_t *object, const char *key)
{
    return (int)json_integer_value(json_object_get(object, key));
}

static bool check_name(const char *name, Error *error)
{
    char copy[NAME_SIZE];
    return user_text_copy(copy, sizeof copy, name, "the name", error) &&
           (name[0] || error_input(error, "the name is empty. Give the person's name"));
}

// Opening a daemon would create it.
static bool check_store_exists(const char *store, Error *error)
{
    sqlite3 *database = store_open_for_reading(store, error);
    sqlite3_close(database);
    return database != NULL;
}

void invite_warn_if_unused(const DaemonLink *daemon)
{
    if (json_is_true(json_object_get(daemon->status, "allows_local_users")))
        log_line("the running daemon admits anyone on this machine, invited or not. To "
                 "change that, start it again without --allow-local-users");
}

json_t *invite_ask(const char *store, json_t *request, bool may_warn, Error *error)
{
    DaemonLink daemon;
    json_t *reply = NULL;
    if (daemon_link_open(&daemon, store, error)) {
        reply = daemon_link_ask(&daemon, json_incref(request), error);
        if (reply && may_warn)
            invite_warn_if_unused(&daemon);
        daemon_link_close(&daemon);
    }
    json_decref(request);
    return reply;
}

// The shell made the file as it makes any other, most likely readable by all.
void invite_make_output_private(void)
{
    struct stat status;
    if (fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode))
        fchmod(STDOUT_FILENO, status.st_mode & S_IRWXU);
}

bool cli_invite(Command *call, Error *error)
{
    const char *address = NULL, *given_url = NULL;
    bool may_watch = false, wants_link = false;
    int64_t seats = INVITE_SEATS_DEFAULT;
    const Option own[] = {
        {"--address", "HOST:PORT", "where people reach the server; kept for later invites",
         .text = &address},
        {"--link", NULL, "print a link to the browser player of `simtrace web`",
         .flag = &wants_link},
        {"--url", "URL", "where that link leads (default: the store's latest gateway)",
         .text = &given_url},
        {"--watch", NULL, "also let them follow other people's live episodes", .flag = &may_watch},
        {"--seats", "N", "episodes that they may play at once (default 128)", .integer = &seats,
         .min = 1, .max = SEATS_MAX},
        {0},
    };
    if (!command_parse(call, &INVITE_USAGE, OPTION_TABLES(own), error) ||
        !check_name(call->arguments.items[1], error) || (address && !address_check(address, error)))
        return false;
    const char *store = call->arguments.items[0], *name = call->arguments.items[1];
    WebUrl url;
    wants_link |= given_url != NULL;
    if (wants_link && !web_url_find(store, given_url, &url, error))
        return false;
    bool is_new = access(store, F_OK) != 0;
    json_t *reply =
        invite_ask(store,
                   json_pack("{ss ss sb sI ss*}", "command", "invite", "name", name, "watch",
                             may_watch, "seats", (json_int_t)seats, "address", address),
                   !wants_link, error);
    if (!reply)
        return false;
    if (is_new)
        log_line("created the store %s", store);
    if (wants_link) {
        LinkText link = web_url_format_link(&url, text_at(reply, "invite"),
                                            json_is_true(json_object_get(reply, "participant")));
        json_object_set_new(reply, "link", json_string(link.text));
    } else if (!text_at(reply, "address"))
        log_line("the invite has no address, so %s must also give --server HOST:PORT. To include "
                 "one, use --address",
                 name);
    invite_make_output_private();
    if (!command_print_json(call, json_incref(reply)))
        puts(text_at(reply, wants_link ? "link" : "invite"));
    json_decref(reply);
    return true;
}

bool cli_revoke(Command *call, Error *error)
{
    if (!command_parse(call, &REVOKE_USAGE, NO_OPTIONS, error) ||
        !check_store_exists(call->arguments.items[0], error) ||
        !check_name(call->arguments.items[1], error))
        return false;
    const char *store = call->arguments.items[0], *name = call->arguments.items[1];
    json_t *reply =
        invite_ask(store, json_pack("{ss ss}", "command", "revoke", "name", name), true, error);
    if (!reply)
        return false;
    int ended = integer_at(reply, "episodes_ended");
    if (command_print_json(call, reply))
        return true;
    printf("Revoked the invite of %s\n", name);
    if (ended > 0)
        printf("Ended %d running episode%s as manual_abort\n", ended, text_plural(ended));
    return true;
}

// Returns NULL if the file is not in order.
static json_t *list_from_file(const char *store)
{
    Path path = path_join(store, STORE_INVITES);
    struct stat status;
    if (stat(path.text, &status) != 0)
        return errno == ENOENT ? json_array() : NULL;
    bool is_private = S_ISREG(status.st_mode) && !(status.st_mode & (S_IRWXG | S_IRWXO));
    json_t *document = is_private ? json_load_file(path.text, 0, NULL) : NULL;
    const json_t *entries = json_object_get(document, "invites");
    json_t *list = json_is_array(entries) ? json_array() : NULL;
    for (size_t i = 0; list && i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        json_t *row = json_pack("{sO sO sO si si}", "name", json_object_get(entry, "name"), "watch",
                                json_object_get(entry, "watch"), "seats",
                                json_object_get(entry, "seats"), "connections", 0, "playing", 0);
        if (json_array_append_new(list, row) != 0 || !text_at(row, "name")) {
            json_decref(list);
            list = NULL;
        }
    }
    json_decref(document);
    return list;
}

json_t *invite_list(const char *store, bool may_warn, Error *error)
{
    json_t *list = store_is_locked(store) ? NULL : list_from_file(store);
    if (list)
        return list;
    // If none runs, one is started to say what is wrong with the file.
    json_t *reply = invite_ask(store, json_pack("{ss}", "command", "invites"), may_warn, error);
    list = json_incref(json_object_get(reply, "invites"));
    json_decref(reply);
    return list;
}

static void print_invites(const json_t *invites)
{
    puts(json_array_size(invites) ? "connections  playing  seats  watch  name"
                                  : "No one is invited");
    for (size_t i = 0; i < json_array_size(invites); i++) {
        const json_t *invite = json_array_get(invites, i);
        printf("%11d  %7d  %5d  %-5s  %s\n", integer_at(invite, "connections"),
               integer_at(invite, "playing"), integer_at(invite, "seats"),
               json_is_true(json_object_get(invite, "watch")) ? "yes" : "no",
               text_at(invite, "name"));
    }
}

bool cli_invites(Command *call, Error *error)
{
    if (!command_parse(call, &INVITES_USAGE, NO_OPTIONS, error) ||
        !check_store_exists(call->arguments.items[0], error))
        return false;
    json_t *invites = invite_list(call->arguments.items[0], true, error);
    if (!invites)
        return false;
    if (!command_print_json(call, json_incref(invites)))
        print_invites(invites);
    json_decref(invites);
    return true;
}
