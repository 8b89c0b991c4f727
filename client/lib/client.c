#include "client/lib/client.h"

#include "build_info.h"
#include "common/base/clock.h"
#include "common/base/text.h"

#define CLOSE_WAIT_NS (10 * NS_PER_S)

const char *simtrace_version(void)
{
    return BUILD_VERSION;
}

SimtraceClient *client_create(void)
{
    SimtraceClient *client = memory_new(1, sizeof *client);
    message_delegate_bind(&client->link.on_message, client_on_message, client);
    return client;
}

int simtrace_server_max_seats(const SimtraceClient *client)
{
    return client->link.welcome.max_seats;
}

const char *simtrace_server_scenario(const SimtraceClient *client)
{
    return client->link.welcome.scenario;
}

bool simtrace_is_connected(const SimtraceClient *client)
{
    return simtrace_ping_ms(client) >= 0;
}

int simtrace_ping_ms(const SimtraceClient *client)
{
    return server_connection_ping_ms(&client->link);
}

void simtrace_flush(SimtraceClient *client)
{
    server_connection_service(&client->link);
}

static SimtraceOutcome outcome_of(const Closed *closed)
{
    return (SimtraceOutcome){
        .saved = text_equal(closed->code, "saved"),
        .code = closed->code,
        .message = closed->message,
        .end_reason = closed->end_reason,
        .frame_count = closed->frame_count,
        .filled_frames = closed->filled_frames,
        .capture_frames = closed->capture_frames,
        .capture_dropped = closed->capture_dropped,
        .script_errors = closed->script_errors,
    };
}

static void pop_event(SimtraceClient *client, SimtraceEvent *event)
{
    static const Closed STILL_OPEN;
    client_prefetch_events(client);
    const PendingEvent *next = &client->events.items[client->events_delivered++];
    const Closed *closed = next->type == SIMTRACE_EVENT_STATE ? &STILL_OPEN : &next->seat->closed;
    *event = (SimtraceEvent){next->type, next->seat, next->state, outcome_of(closed)};
    if (next->note)
        event->note = (SimtraceNote){next->note, next->note + strlen(next->note) + 1};
    client->note_to_free = next->note;
    if (next->type == SIMTRACE_EVENT_CLOSED)
        client->seat_to_free = next->seat;
    if (client->events_delivered == client->events.count)
        client->events_delivered = client->events.count = 0;
}

static void wait_for_events(SimtraceClient *client, int timeout_ms)
{
    int64_t deadline_ns = timeout_ms < 0 ? INT64_MAX : clock_now_ns() + timeout_ms * NS_PER_MS;
    do
        server_connection_service(&client->link);
    while (client->events.count == 0 && client->link.state != SERVER_CONNECTION_FAILED &&
           clock_now_ns() < deadline_ns && server_connection_wait(&client->link, deadline_ns));
}

bool simtrace_poll(SimtraceClient *client, int timeout_ms, SimtraceEvent *event,
                   SimtraceError *error)
{
    if (client->seat_to_free)
        client_seat_destroy(client->seat_to_free);
    client->seat_to_free = NULL;
    free(client->note_to_free);
    client->note_to_free = NULL;
    if (client->events.count == 0)
        wait_for_events(client, timeout_ms);
    if (client->events.count > 0) {
        pop_event(client, event);
        return true;
    }
    *event = (SimtraceEvent){.type = SIMTRACE_EVENT_NONE};
    return client->link.state != SERVER_CONNECTION_FAILED ||
           client_error_to_public(&client->link.error, error);
}

void simtrace_close(SimtraceClient *client)
{
    if (!client)
        return;
    list_for_each (seat, &client->seats, SimtraceSeat, link)
        simtrace_abort(seat);
    int64_t deadline_ns = clock_now_ns() + CLOSE_WAIT_NS;
    for (SimtraceEvent event; client->open_seats.count > 0 && clock_now_ns() < deadline_ns;)
        if (!simtrace_poll(client, 100, &event, NULL))
            break;

    server_connection_close(&client->link);
    list_for_each (seat, &client->seats, SimtraceSeat, link)
        client_seat_destroy(seat);
    map_free(&client->open_seats);
    for (size_t i = client->events_delivered; i < client->events.count; i++)
        free(client->events.items[i].note);
    free(client->note_to_free);
    array_free(&client->events);
    download_free(&client->download);
    study_state_free(&client->study_state);
    array_free(&client->scenario_names);
    snapshot_free(&client->snapshot);
    array_free(&client->entry);
    free(client);
}
