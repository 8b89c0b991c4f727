#include "server/commands/commands.h"

#include "common/base/text.h"

bool command_refuse_if_stopping(const Daemon *daemon, Request *request)
{
    if (daemon->server->stopping)
        request_fail(request,
                     &(Error){ERROR_FAILED, "the daemon is stopping. Try again when it has"});
    return daemon->server->stopping;
}

static void command_stop(Daemon *daemon, Request *request)
{
    list_append(&daemon->waiting_for_stop, &request->link);
    daemon_stop(daemon, STATUS_COMPLETE);
}

// The sender is done. A private daemon stops with the last command that uses it.
static void command_release(Daemon *daemon, Request *request)
{
    if (daemon->config.is_private && daemon->control.clients.count == 1) {
        daemon->server->was_released = true;
        command_stop(daemon, request);
    } else {
        request_reply(request, json_pack("{sb}", "stopped", false));
    }
}

static void command_offer(Daemon *daemon, Request *request)
{
    scenario_registry_take_request(&daemon->registry, request);
}

void commands_handle(void *daemon, Request *request)
{
    static const char *const NAMES[] = {
        "status",        "stop",       "release",   "delete",      "replay",
        "import",        "set_images", "invite",    "revoke",      "invites",
        "local_invite",  "offer",      "study_new", "study_enrol", "study_withdraw",
        "scenario_file", NULL};
    static void (*const HANDLERS[])(Daemon *, Request *) = {
        command_status,       command_stop,        command_release,        command_delete,
        command_replay,       command_import,      command_set_images,     command_change_users,
        command_change_users, command_invites,     command_local_invite,   command_offer,
        command_study_new,    command_study_enrol, command_study_withdraw, command_scenario_file,
    };
    static const char *const WITHOUT_STORE[] = {"status",       "stop",          "release", "offer",
                                                "local_invite", "scenario_file", NULL};
    const char *name = json_string_value(json_object_get(request->body, "command"));
    int index = name ? text_index(NAMES, name) : -1;
    if (index >= 0 && !((Daemon *)daemon)->config.store && text_index(WITHOUT_STORE, name) < 0) {
        request_fail(request, &(Error){ERROR_INPUT, "that command needs a daemon with a store"});
        return;
    }
    if (index >= 0) {
        HANDLERS[index](daemon, request);
        return;
    }
    char choices[256];
    text_alternatives(choices, sizeof choices, NAMES);
    Error error;
    error_set(&error, ERROR_INPUT, "\"command\" must be %s", choices);
    request_fail(request, &error);
}
