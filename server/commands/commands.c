#include "server/commands/commands.h"

#include "common/base/text.h"
#include "server/commands/handlers.h"

static void command_status(CommandContext *context, Request *request)
{
    request_delegate_execute(&context->on_status, request);
}

static void command_stop(CommandContext *context, Request *request)
{
    request_delegate_execute(&context->on_stop, request);
}

static void command_release(CommandContext *context, Request *request)
{
    request_delegate_execute(&context->on_release, request);
}

void commands_handle(void *object, Request *request)
{
    CommandContext *context = object;
    static const char *const NAMES[] = {
        "status",        "stop",       "release",   "delete",      "replay",
        "import",        "set_images", "invite",    "revoke",      "invites",
        "local_invite",  "offer",      "study_new", "study_enrol", "study_withdraw",
        "scenario_file", NULL};
    static void (*const HANDLERS[])(CommandContext *, Request *) = {
        command_status,         command_stop,        command_release,        command_delete,
        command_replay,         command_import,      command_set_images,     command_change_invites,
        command_change_invites, command_invites,     command_local_invite,   command_offer,
        command_study_new,      command_study_enrol, command_study_withdraw, command_scenario_file,
    };
    static const char *const WITHOUT_STORE[] = {"status",       "stop",          "release", "offer",
                                                "local_invite", "scenario_file", NULL};
    const char *name = json_string_value(json_object_get(request->body, "command"));
    int index = name ? text_index(NAMES, name) : -1;
    bool only_reads = index >= 0 && HANDLERS[index] == command_replay &&
                      json_is_true(json_object_get(request->body, "check"));
    const char *store = only_reads ? context->readable_store : context->store;
    if (index >= 0 && !store && text_index(WITHOUT_STORE, name) < 0) {
        request_fail(request, &(Error){ERROR_INPUT, "that command needs a daemon with a store"});
        return;
    }
    if (index >= 0) {
        HANDLERS[index](context, request);
        return;
    }
    char choices[256];
    text_alternatives(choices, sizeof choices, NAMES);
    Error error;
    error_set(&error, ERROR_INPUT, "\"command\" must be %s", choices);
    request_fail(request, &error);
}
