// The invite commands. Changes run one at a time, and each is answered once the file is on disk.
// The file is written on another thread, so that syncing it does not stall a tick.
#include <arpa/inet.h>

#include "common/base/text.h"
#include "proto/messages/recording_options.h"
#include "server/commands/handlers.h"

typedef struct Change {
    uv_work_t save;
    CommandContext *context;
    Invitee *invitee;
    json_t *reply;
    bool is_saved;
    Error error;
} Change;

static json_t *describe(const User *user)
{
    return json_pack("{ss sb si}", "name", user->name, "watch", user->may_watch, "seats",
                     user->max_seats);
}

static json_t *invite_json(const Invite *invite)
{
    InviteText text = invite_format(invite);
    return json_pack("{ss ss?}", "invite", text.text, "address",
                     invite->address[0] ? invite->address : NULL);
}

static bool read_terms(json_t *body, User *user, const char **address, Error *error)
{
    const char *name = NULL;
    int may_watch = false;
    json_int_t seats = INVITE_SEATS_DEFAULT;
    if (json_unpack(body, "{ss s?b s?I s?s}", "name", &name, "watch", &may_watch, "seats", &seats,
                    "address", address) != 0 ||
        !name[0] || seats < 1 || seats > SEATS_MAX)
        return error_input(error,
                           "invite takes a name, and may take watch, an address, and from 1 "
                           "to %d seats",
                           SEATS_MAX);
    *user = (User){.may_watch = may_watch, .max_seats = (int)seats};
    return user_text_copy(user->name, NAME_SIZE, name, "the name", error) &&
           (!*address || address_check(*address, error));
}

static const char *address_for_invites(const CommandContext *context)
{
    return context->invites->address[0] || !context->advertises_address
               ? context->invites->address
               : context->listener->address;
}

static bool begin_invite(Change *change, json_t *body, Error *error)
{
    InviteStore *invites = change->context->invites;
    User user;
    const char *address = NULL;
    if (!read_terms(body, &user, &address, error))
        return false;
    if (invite_store_find_name(invites, user.name))
        return error_input(error,
                           "%s already has an invite, which cannot be shown again. To "
                           "replace it, first withdraw it with: simtrace revoke",
                           user.name);
    if (invites->invitees.count >= INVITES_MAX)
        return error_failed(error, "the store has %d invites, which is the limit. Revoke some",
                            INVITES_MAX);
    if (address)
        TEXT_COPY(invites->address, address);
    user.is_participant = participant_find(change->context->studies, user.name) != NULL;

    KeyPair person = key_pair_of(key_random());
    Invite invite = {invites->server.public, person.secret};
    TEXT_COPY(invite.address, address_for_invites(change->context));
    change->invitee = invite_store_add(invites, &user, &person.public);
    change->invitee->has_marked_link = user.is_participant;
    change->reply = describe(&user);
    if (user.is_participant)
        json_object_set_new(change->reply, "participant", json_true());
    json_object_update_new(change->reply, invite_json(&invite));
    return true;
}

// The person is cut off at once, whether or not the save then succeeds.
static bool begin_revoke(Change *change, const json_t *body, Error *error)
{
    const char *name = json_string_value(json_object_get(body, "name"));
    if (!name || !text_is_printable(name, strlen(name)))
        return error_input(error, "revoke needs a name");
    change->invitee = invite_store_find_name(change->context->invites, name);
    if (!change->invitee)
        return error_input(error, "%s has no invite. See who has with: simtrace invites", name);
    const User *user = &change->invitee->user;
    change->reply = json_pack("{ss si}", "revoked", name, "episodes_ended", user->seats);
    const Participant *participant = participant_find(change->context->studies, name);
    if (participant && participant->row.withdrawn && !change->invitee->is_revoked)
        array_push(&change->context->invites->withdrawn_keys, change->invitee->key);
    change->invitee->is_revoked = true;
    server_kick_user(change->context->server, user);
    return true;
}

static void save(uv_work_t *work)
{
    Change *change = CONTAINER_OF(work, Change, save);
    const CommandContext *context = change->context;
    change->is_saved = invite_store_save(context->invites, context->store, &change->error);
}

static void begin_next_change(CommandContext *context);

static void on_saved(uv_work_t *work, int status)
{
    (void)status;
    Change *change = CONTAINER_OF(work, Change, save);
    CommandContext *context = change->context;
    Request *request = LIST_ITEM(list_pop(&context->invite_changes), Request, link);
    bool is_revoked = change->invitee->is_revoked;
    if (change->is_saved ? is_revoked : !is_revoked)
        invite_store_remove(context->invites, change->invitee);
    if (change->is_saved) {
        request_reply(request, json_incref(change->reply));
    } else {
        error_set(&change->error, ERROR_FAILED, "%s. %s", change->error.message,
                  is_revoked ? "The invite would work again after a restart, so revoke it again"
                             : "No invite was made");
        request_fail(request, &change->error);
    }
    json_decref(change->reply);
    free(change);
    context->jobs_running--;
    begin_next_change(context);
}

static void begin_next_change(CommandContext *context)
{
    for (Request *request; (request = LIST_ITEM(context->invite_changes.first, Request, link));) {
        Change change = {.context = context};
        json_t *body = request->body;
        bool is_invite = text_equal(json_string_value(json_object_get(body, "command")), "invite");
        if (invite_store_load(context->invites, context->store, &change.error) &&
            (is_invite ? begin_invite(&change, body, &change.error)
                       : begin_revoke(&change, body, &change.error))) {
            Change *saving = memory_copy(&change, sizeof change);
            context->jobs_running++;
            uv_queue_work(context->loop, &saving->save, save, on_saved);
            return;
        }
        list_unlink(&request->link);
        request_fail(request, &change.error);
    }
}

void command_change_invites(CommandContext *context, Request *request)
{
    if (command_refuse_if_stopping(context, request))
        return;
    list_append(&context->invite_changes, &request->link);
    if (context->invite_changes.count == 1)
        begin_next_change(context);
}

void command_invites(CommandContext *context, Request *request)
{
    Error error;
    if (!invite_store_load(context->invites, context->store, &error)) {
        request_fail(request, &error);
        return;
    }
    json_t *entries = json_array();
    list_for_each (invitee, &context->invites->invitees, Invitee, link) {
        const User *user = &invitee->user;
        json_t *entry = describe(user);
        json_object_update_new(
            entry, json_pack("{si si}", "connections", user->connections, "playing", user->seats));
        json_array_append_new(entries, entry);
    }
    request_reply(request, json_pack("{so}", "invites", entries));
}

void command_local_invite(CommandContext *context, Request *request)
{
    if (!context->listener->requires_invites) {
        request_fail(request, &(Error){ERROR_INPUT, "this daemon needs no invite"});
        return;
    }
    ENetAddress address = context->listener->host->address;
    if (address.host == ENET_HOST_ANY)
        address.host = htonl(INADDR_LOOPBACK);
    Invite invite = {context->invites->server.public, context->invites->local_secret};
    address_format(address, invite.address);
    request_reply(request, invite_json(&invite));
}
