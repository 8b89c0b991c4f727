#include "local/local_server.h"

#include <poll.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "local/host_process.h"
#include "server/net/system_io.h"
#include "server/scenario/layout_cache.h"
#include "server/scenario/shipped_scenarios.h"
#include "server/session/dispatch.h"
#include "server/study/participant.h"

// The client gets back control this often during a layout scan.
#define SCAN_TURN_NS (10 * NS_PER_MS)
#define WELCOME_S 3600 // it cannot be lost, but the process may be suspended

typedef struct LocalServer {
    Transport transport;
    Server *server;
    ScenarioRegistry registry;
    LayoutCache layouts;
    StudyRegistry studies;  // empty
    Connection *connection; // or NULL
    // Neither side may be called while it is sending, so packets wait here, each after its size.
    Bytes to_server, to_client;
    bool has_opened, was_kicked; // and the client has yet to be told
    int64_t update_due_ns;
} LocalServer;

static void queue_packet(Bytes *queue, Span packet)
{
    bytes_append(queue, &packet.size, sizeof packet.size);
    bytes_append(queue, packet.data, packet.size);
}

static Span read_packet(const Bytes *queue, size_t *offset)
{
    Span packet = {queue->items + *offset + sizeof packet.size};
    memcpy(&packet.size, queue->items + *offset, sizeof packet.size);
    *offset += sizeof packet.size + packet.size;
    return packet;
}

// ServerIo. The rest of it is for stores and realtime worlds.

static void io_send(void *context, void *peer, const Packet *packet)
{
    (void)peer;
    queue_packet(&((LocalServer *)context)->to_client, packet->bytes);
}

static void io_set_timeout(void *context, void *peer, int timeout_s)
{
    (void)context, (void)peer, (void)timeout_s;
}

static int64_t io_silence_ns(void *context, void *peer)
{
    (void)context, (void)peer;
    return 0;
}

static void io_disconnect(void *context, void *peer)
{
    (void)peer;
    LocalServer *self = context;
    self->connection = NULL;
    self->was_kicked = true;
}

static const Scenario *io_find_scenario(void *context, const char *name, Error *error)
{
    return scenario_registry_find(&((LocalServer *)context)->registry, name, error);
}

static bool io_find_layout_seed(void *context, const BuiltLayout *layout, int64_t *layout_seed)
{
    return layout_cache_find_layout_seed(&((LocalServer *)context)->layouts, layout, layout_seed);
}

static bool io_find_repeats(void *context, const Scenario *scenario, const char *params,
                            bool *has_repeats)
{
    return layout_cache_find_repeats(&((LocalServer *)context)->layouts, scenario, params,
                                     has_repeats);
}

// Transport

static bool start_connect(Transport *transport, Error *error)
{
    (void)error;
    LocalServer *self = (LocalServer *)transport;
    self->connection = server_connect(self->server, self);
    self->has_opened = true;
    return true;
}

static void disconnect(Transport *transport)
{
    HOST_PROCESS_SCOPE;
    LocalServer *self = (LocalServer *)transport;
    if (self->connection)
        server_disconnect(self->connection);
    self->connection = NULL;
    self->to_server.count = self->to_client.count = 0;
    self->has_opened = self->was_kicked = false;
}

static void send_packet(Transport *transport, const Packet *packet)
{
    queue_packet(&((LocalServer *)transport)->to_server, packet->bytes);
}

static void run_server(LocalServer *self)
{
    HOST_PROCESS_SCOPE;
    scenario_registry_update_now(&self->registry);
    for (size_t offset = 0; self->connection && offset < self->to_server.count;)
        dispatch_packet(self->connection, read_packet(&self->to_server, &offset));
    self->to_server.count = 0;
    if (self->layouts.running)
        layout_cache_scan_now(&self->layouts, clock_now_ns() + SCAN_TURN_NS);
    self->update_due_ns = server_update(self->server);
}

static void service(Transport *transport)
{
    LocalServer *self = (LocalServer *)transport;
    if (self->has_opened)
        transport_report(transport, (TransportEvent){TRANSPORT_OPENED});
    self->has_opened = false;
    run_server(self);
    for (size_t offset = 0; offset < self->to_client.count;)
        transport_report(
            transport, (TransportEvent){TRANSPORT_MESSAGE, read_packet(&self->to_client, &offset)});
    self->to_client.count = 0;
    if (self->was_kicked)
        transport_report(transport, (TransportEvent){TRANSPORT_BROKEN});
}

static bool wait_for_work(Transport *transport, int timeout_ms)
{
    const LocalServer *self = (LocalServer *)transport;
    if (self->to_server.count > 0 || self->layouts.running)
        return true;
    int64_t due_in_ms = (self->update_due_ns - clock_now_ns() + NS_PER_MS - 1) / NS_PER_MS;
    return due_in_ms <= 0 || poll(NULL, 0, (int)MIN(due_in_ms, timeout_ms)) == 0;
}

static int ping_ms(const Transport *transport)
{
    (void)transport;
    return 0;
}

static void destroy(Transport *transport)
{
    HOST_PROCESS_SCOPE;
    LocalServer *self = (LocalServer *)transport;
    server_stop(self->server, STATUS_COMPLETE);
    while (!server_has_stopped(self->server))
        server_update(self->server);
    server_destroy(self->server);
    study_registry_free(&self->studies);
    layout_cache_free(&self->layouts);
    scenario_registry_free(&self->registry);
    array_free(&self->to_server);
    array_free(&self->to_client);
    free(self);
}

static const TransportMethods METHODS = {start_connect, disconnect, send_packet, service,
                                         wait_for_work, ping_ms,    destroy};

static const Transport TRANSPORT = {
    &METHODS,          .attempt_s = WELCOME_S,   .first_answer_s = WELCOME_S, .absent_advice = "",
    .lost_advice = "", .address = "this process"};

static bool choose_scenario(LocalServer *self, const LocalServerOptions *options, Error *error)
{
    HOST_PROCESS_SCOPE;
    const Scenario *scenario = scenario_registry_offer_now(&self->registry, options->scenario,
                                                           options->file, options->params, error);
    if (scenario)
        self->server->config.scenario = scenario;
    return scenario != NULL;
}

Transport *local_server_create(const LocalServerOptions *options, Error *error)
{
    if (!host_process_prepare(error))
        return NULL;
    LocalServer *self = memory_new(1, sizeof *self);
    self->transport = TRANSPORT;
    ServerConfig config = {.scenario = scenario_shipped(SCENARIO_DEFAULT),
                           .unrecorded = true,
                           .max_seats = SEATS_MAX,
                           .grace_s = GRACE_DEFAULT_S,
                           .stall_timeout_s = STALL_TIMEOUT_DEFAULT_S};
    ServerIo io = {.context = self,
                   .now_ns = system_io_now_ns,
                   .utc_ms = system_io_utc_ms,
                   .random_bytes = system_io_random_bytes,
                   .send = io_send,
                   .set_timeout = io_set_timeout,
                   .silence_ns = io_silence_ns,
                   .disconnect = io_disconnect,
                   .find_scenario = io_find_scenario,
                   .find_layout_seed = io_find_layout_seed,
                   .find_repeats = io_find_repeats};
    self->server = server_create(&config, &io);
    self->registry.admission = &self->server->admission;
    self->layouts.registry = &self->registry;
    study_registry_init(&self->studies, self->server);
    if (choose_scenario(self, options, error))
        return &self->transport;
    destroy(&self->transport);
    return NULL;
}
