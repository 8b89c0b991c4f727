#include "server/session/dispatch.h"

#include <inttypes.h>

#include "common/asset/asset_cache.h"
#include "common/base/text.h"
#include "proto/messages/study_messages.h"
#include "server/session/spectator.h"

static void send_scenarios(Connection *connection)
{
    const ServerIo *io = &connection->server->io;
    Bytes names = {0};
    for (size_t i = 0; io->scenario_at && io->scenario_at(io->context, i); i++)
        bytes_format(&names, "%s\n", io->scenario_at(io->context, i)->name);
    send_buffer_send(&connection->send_buffer, &MESSAGE_SCENARIOS,
                     &(ScenarioList){bytes_span(&names)});
    array_free(&names);
}

// Each handler returns false if the client must be kicked. The code starts as "bad_message".

static bool on_hello(Connection *connection, const Message *message, Refusal *fault)
{
    Server *server = connection->server;
    Hello hello = {.timeout_s = PEER_TIMEOUT_DEFAULT_S};
    // The version is read first, and whatever else a client of another version sends is irrelevant.
    bool read = message_read(message, &MESSAGE_HELLO, &hello, &fault->error);
    if (hello.protocol != PROTOCOL_VERSION && (read || hello.protocol != 0)) {
        fault->code = "version";
        return error_input(
            &fault->error,
            "the client speaks protocol %d and the server speaks %d. Upgrade the older",
            hello.protocol, PROTOCOL_VERSION);
    }
    if (!read)
        return false;
    if (hello.timeout_s < 1 || hello.timeout_s > PEER_TIMEOUT_MAX_S)
        return error_input(&fault->error, "timeout_s must be from 1 to %d", PEER_TIMEOUT_MAX_S);
    const ParticipantHooks *hooks = &server->participant_hooks;
    if (!hooks->identify(hooks->context, connection, fault))
        return false;

    connection->greeted = true;
    connection->sparse_actors = hello.sparse_actors;
    if (!connection->client_name[0])
        TEXT_COPY(connection->client_name, hello.client_name);
    server->io.set_timeout(server->io.context, connection->peer, hello.timeout_s);
    Welcome welcome = {PROTOCOL_VERSION, PREDICTION_SIM_VERSION,
                       user_max_seats(&server->config, connection->user), server->config.grace_s};
    welcome.saves_states = server->config.unrecorded;
    TEXT_COPY(welcome.scenario, server->config.scenario->name);
    if (connection->participant)
        TEXT_COPY(welcome.study, hooks->study_name(connection));
    send_buffer_send(&connection->send_buffer, &MESSAGE_WELCOME, &welcome);
    if (connection->participant)
        hooks->greet(connection);
    else if (hello.wants_scenarios)
        send_scenarios(connection);
    return true;
}

static SeatSession *find_session(const Connection *connection, SeatNumber seat)
{
    return map_get(&connection->sessions_by_seat, (uint64_t)seat);
}

static bool check_seat_is_new(const Connection *connection, SeatNumber seat, Refusal *fault)
{
    if (!find_session(connection, seat) && !spectator_find(connection, seat) &&
        !branch_is_pending(connection, seat) && !join_queue_has(connection, seat))
        return true;
    fault->code = "out_of_order";
    return error_input(&fault->error, "seat %" PRId64 " is in use on this connection", seat);
}

static bool on_join(Connection *connection, const Message *message, Refusal *fault)
{
    Join join = {.capture = true};
    if (!message_read(message, &MESSAGE_JOIN, &join, &fault->error) ||
        !check_seat_is_new(connection, join.seat, fault))
        return false;
    SessionTable *sessions = &connection->server->sessions;
    if (connection->participant) {
        connection->server->participant_hooks.join(connection, &join);
    } else if (seat_session_is_running(sessions, join.token, connection)) {
        if (!connection_charge(connection, REQUEST_KIND_RESUME, 1, fault))
            return false;
        seat_session_resume(sessions, join.token, connection, join.seat);
    } else {
        join_queue_receive(&connection->server->join_queue, connection, &join);
    }
    return true;
}

static bool on_resume(Connection *connection, const Message *message, Refusal *fault)
{
    Resume resume = {0};
    if (!message_read(message, &MESSAGE_RESUME, &resume, &fault->error) ||
        !check_seat_is_new(connection, resume.seat, fault) ||
        !connection_charge(connection, REQUEST_KIND_RESUME, 1, fault))
        return false;
    if (!seat_session_resume(&connection->server->sessions, resume.token, connection, resume.seat))
        connection_refuse_seat(connection, resume.seat, "unknown_token",
                               "the server does not know this seat. It may have been restarted");
    else if (connection->participant)
        connection->server->participant_hooks.take_over(connection);
    return true;
}

static bool on_follow(Connection *connection, const Message *message, Refusal *fault)
{
    Follow follow = {0};
    if (!message_read(message, &MESSAGE_FOLLOW, &follow, &fault->error) ||
        !check_seat_is_new(connection, follow.seat, fault) ||
        !connection_charge(connection, REQUEST_KIND_FOLLOW, 1, fault))
        return false;
    Refusal refusal;
    if (!spectator_admit(&connection->server->matches, connection, &follow, &refusal))
        connection_refuse_seat(connection, follow.seat, refusal.code, refusal.error.message);
    return true;
}

static bool on_fetch(Connection *connection, const Message *message, Refusal *fault)
{
    AssetChunk chunk = {0};
    if (!message_read(message, &MESSAGE_FETCH, &chunk, &fault->error) ||
        !connection_charge(connection, REQUEST_KIND_FETCH, 1, fault))
        return false;
    const Asset *asset = asset_set_find(&connection->assets, chunk.asset_id);
    size_t offset = (size_t)chunk.offset;
    if (!asset || offset >= asset->bytes.count)
        return error_input(&fault->error, "fetch must be for a part of an asset that was offered");
    chunk.data = (Span){asset->bytes.items + offset,
                        MIN(asset->bytes.count - offset, (size_t)ASSET_CHUNK_BYTES)};
    send_buffer_send(&connection->send_buffer, &MESSAGE_CHUNK, &chunk);
    return true;
}

static bool on_abort(Connection *connection, const Message *message, Refusal *fault)
{
    Abort request = {0};
    if (!message_read(message, &MESSAGE_ABORT, &request, &fault->error))
        return false;
    SeatSession *session = find_session(connection, request.seat);
    Spectator *spectator = spectator_find(connection, request.seat);
    if (session)
        seat_request_end(session->seat, (SeatEnding){END_MANUAL_ABORT, STATUS_COMPLETE,
                                                     .after_queued_actions = true});
    else if (spectator)
        spectator_close(spectator);
    else
        join_queue_cancel(&connection->server->join_queue, connection, request.seat);
    return true;
}

static bool on_pause(Connection *connection, const Message *message, Refusal *fault)
{
    PauseRequest request = {0};
    if (!message_read(message, &MESSAGE_PAUSE, &request, &fault->error))
        return false;
    SeatSession *session = find_session(connection, request.seat);
    if (session)
        seat_request_pause(session->seat, request.frame);
    return true;
}

static bool on_settings(Connection *connection, const Message *message, Refusal *fault)
{
    SeatSettings request = {0};
    if (!message_read(message, &MESSAGE_SETTINGS, &request, &fault->error) ||
        !admission_check_settings(request.settings, &fault->error))
        return false;
    const SeatSession *session = find_session(connection, request.seat);
    if (session && session->seat->match && session->seat->recording)
        TEXT_COPY(session->seat->recording->episode.setup.settings, request.settings);
    return true;
}

static bool on_consent(Connection *connection, const Message *message, Refusal *fault)
{
    ConsentAnswer answer = {0};
    if (!message_read(message, &MESSAGE_CONSENT, &answer, &fault->error))
        return false;
    if (connection->participant)
        connection->server->participant_hooks.answer(connection, answer.agree);
    return true;
}

static bool on_platform_id(Connection *connection, const Message *message, Refusal *fault)
{
    PlatformId given = {0};
    if (!message_read(message, &MESSAGE_PLATFORM_ID, &given, &fault->error))
        return false;
    return !connection->participant ||
           connection->server->participant_hooks.set_platform_id(connection, given.id, fault);
}

static bool on_probe(Connection *connection, const Message *message, Refusal *fault)
{
    Probe probe = {0};
    if (!message_read(message, &MESSAGE_PROBE, &probe, &fault->error))
        return false;
    send_buffer_send(&connection->send_buffer, &MESSAGE_PROBE, &probe);
    return true;
}

static bool on_save(Connection *connection, const Message *message, Refusal *fault)
{
    SaveState request = {0};
    if (!message_read(message, &MESSAGE_SAVE, &request, &fault->error))
        return false;
    saved_states_save(&connection->server->saved_states, connection, &request);
    return true;
}

static bool on_restore(Connection *connection, const Message *message, Refusal *fault)
{
    RestoreState request = {0};
    if (!message_read(message, &MESSAGE_RESTORE, &request, &fault->error))
        return false;
    if (request.seat_count < 1 || request.seat_count > MATCH_SEATS_MAX ||
        request.first_seat > INT64_MAX - MATCH_SEATS_MAX)
        return error_input(&fault->error, "restore needs numbers for 1 to %d seats",
                           MATCH_SEATS_MAX);
    for (int i = 0; i < request.seat_count; i++)
        if (!check_seat_is_new(connection, request.first_seat + i, fault))
            return false;
    saved_states_restore(&connection->server->saved_states, connection, &request);
    return true;
}

static bool on_forget(Connection *connection, const Message *message, Refusal *fault)
{
    ForgetStates request = {0};
    Document list;
    if (!message_read(message, &MESSAGE_FORGET, &request, &fault->error) ||
        !document_parse(&list, request.states, &fault->error))
        return false;
    bool failed = false;
    for (Cursor numbers = cursor_over(&list.data, &failed); numbers.remaining > 0 && !failed;)
        saved_states_forget(connection, cursor_int(&numbers, INT64_MIN, INT64_MAX));
    document_free(&list);
    return !failed ||
           error_input(&fault->error, "the states to forget must be an array of integers");
}

// A realtime client may lose packets or run ahead of a stalled server. A lockstep client that
// leaves a gap would wait for ever, so it is told.
static bool queue_actions(Seat *seat, const ActionRun *run, Refusal *fault)
{
    int32_t awaited = seat->inputs.next_frame + input_queue_ready(&seat->inputs);
    int32_t last = run->first_frame + run->count - 1;
    if (seat->match->pace == PACE_LOCKSTEP &&
        (run->first_frame > awaited || last >= seat->inputs.next_frame + ACTION_WINDOW)) {
        fault->code = "out_of_order";
        return error_input(&fault->error,
                           "seat %" PRId64
                           " awaits frame %d, and at most %d ahead, but got frames %d to %d",
                           run->seat, awaited, ACTION_WINDOW, run->first_frame, last);
    }
    for (int32_t i = 0; i < run->count; i++) {
        uint32_t declared = run->inputs[i].action.declared;
        const ButtonSet *buttons = &seat->match->world->buttons;
        if (declared && declared >> buttons->count)
            return error_input(
                &fault->error,
                "the action for frame %d has the buttons %u, but its world declares %d",
                run->first_frame + i, declared, buttons->count);
        seat_queue_action(seat, run->first_frame + i, &run->inputs[i]);
    }
    return true;
}

static bool on_actions(Connection *connection, const Message *message, Refusal *fault)
{
    if (connection->server->scheduler.tick_clock.running)
        seat_sessions_prefetch(connection, message->body);
    bool failed = false;
    for (Cursor entries = cursor_over(message->body, &failed); entries.remaining > 0;) {
        ActionRun run;
        if (!action_run_read(&entries, &run, &fault->error))
            return false;
        if (!join_queue_expedite(&connection->server->join_queue, connection, run.seat, fault))
            return false;
        // The episode may have ended while the packet was on its way.
        SeatSession *session = find_session(connection, run.seat);
        if (!session || !session->seat->match || session->seat->is_ending)
            continue;
        session->subscriber.seen_world_frame =
            MAX(session->subscriber.seen_world_frame, run.seen_world_frame);
        if (!queue_actions(session->seat, &run, fault))
            return false;
        if (session->seat->is_stalled)
            seat_updates_latest_step(&session->subscriber, session->seat, CHANNEL_RELIABLE);
        session->seat->is_stalled = false;
    }
    return !failed || error_input(&fault->error, "the body of an actions message must be an array");
}

static bool dispatch(Connection *connection, const Message *message, Refusal *fault)
{
    static const struct {
        const MessageType *type;
        bool (*handle)(Connection *, const Message *, Refusal *);
    } HANDLERS[] = {
        {&MESSAGE_ACTIONS, on_actions},
        {&MESSAGE_JOIN, on_join},
        {&MESSAGE_ABORT, on_abort},
        {&MESSAGE_RESUME, on_resume},
        {&MESSAGE_FOLLOW, on_follow},
        {&MESSAGE_FETCH, on_fetch},
        {&MESSAGE_HELLO, on_hello},
        {&MESSAGE_SETTINGS, on_settings},
        {&MESSAGE_CONSENT, on_consent},
        {&MESSAGE_PROBE, on_probe},
        {&MESSAGE_PAUSE, on_pause},
        {&MESSAGE_SAVE, on_save},
        {&MESSAGE_RESTORE, on_restore},
        {&MESSAGE_FORGET, on_forget},
        {&MESSAGE_PLATFORM_ID, on_platform_id},
    };
    for (size_t i = 0; i < COUNT_OF(HANDLERS); i++) {
        if (!message_is(message, HANDLERS[i].type))
            continue;
        if (connection->greeted != (HANDLERS[i].type == &MESSAGE_HELLO))
            return HANDLERS[i].handle(connection, message, fault);
        fault->code = "out_of_order";
        return error_input(&fault->error, "hello must be the first message, and come only once");
    }
    return error_input(&fault->error, "there is no message of type '%s'", message->type);
}

static bool handle_packet(Connection *connection, Span packet, Refusal *fault)
{
    if (packet.size > CLIENT_MESSAGE_MAX_BYTES) {
        fault->code = "too_large";
        return error_input(&fault->error, "a message has %zu bytes, but the limit is %d",
                           packet.size, CLIENT_MESSAGE_MAX_BYTES);
    }
    Message message;
    if (!connection_charge(connection, REQUEST_KIND_MESSAGE, 1 + packet.size / MESSAGE_UNIT_BYTES,
                           fault) ||
        !message_parse(&message, packet, &fault->error))
        return false;
    bool ok = dispatch(connection, &message, fault);
    message_free(&message);
    return ok;
}

void dispatch_packet(Connection *connection, Span packet)
{
    Refusal fault = {.code = "bad_message"};
    if (!handle_packet(connection, packet, &fault))
        server_kick(connection, fault.code, fault.error.message);
}
