#include "client/web/gateway/program/web_connection.h"

#include <sys/epoll.h>

#include "client/web/gateway/limits.h"
#include "client/web/gateway/program/static_files.h"
#include "client/web/gateway/upstream.h"
#include "common/base/clock.h"
#include "common/base/socket_owner.h"
#include "common/base/text.h"

#define NEVER INT64_MAX
#define CLOSE (-1)

struct WebConnection {
    Link link;
    Gateway *gateway;
    struct lws *socket; // NULL once it has closed
    AddressGroup group;
    int64_t deadline_ns;
    Span body; // what is left to send of a file

    bool is_websocket, is_dialling, is_parting;
    Bridge bridge;
    Upstream upstream;
};

static void allow_s(WebConnection *connection, int duration_s)
{
    connection->deadline_ns = clock_now_ns() + duration_s * NS_PER_S;
}

static void set_dialling(WebConnection *connection, bool is_dialling)
{
    connection->gateway->dialling += (size_t)is_dialling - (size_t)connection->is_dialling;
    connection->is_dialling = is_dialling;
}

static void connection_free(WebConnection *connection)
{
    set_dialling(connection, false);
    upstream_disconnect(&connection->upstream);
    bridge_free(&connection->bridge);
    list_unlink(&connection->link);
    free(connection);
}

// The next sweep frees it.
static void drop(WebConnection *connection)
{
    if (connection->socket) {
        lws_set_opaque_user_data(connection->socket, NULL);
        lws_set_timeout(connection->socket, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_ASYNC);
    }
    connection->socket = NULL;
    bridge_break(&connection->bridge);
    upstream_disconnect(&connection->upstream);
}

// Refusing the newcomer would let anyone lock the door by holding connections open.
static void make_room(Gateway *gateway)
{
    size_t count = 0;
    uint16_t most = 0, by_group[ADDRESS_GROUPS] = {0};
    list_for_each (visitor, &gateway->visitors, WebConnection, link) {
        count += visitor->socket != NULL;
        by_group[visitor->group] += visitor->socket != NULL;
        most = MAX(most, by_group[visitor->group]);
    }
    if (count < VISITORS_MAX)
        return;
    list_for_each (visitor, &gateway->visitors, WebConnection, link) {
        if (visitor->socket && by_group[visitor->group] == most) {
            drop(visitor);
            return;
        }
    }
}

void web_connection_open(Gateway *gateway, struct lws *socket, AddressGroup group)
{
    make_room(gateway);
    WebConnection *connection = memory_new(1, sizeof *connection);
    *connection = (WebConnection){
        .gateway = gateway, .socket = socket, group, .bridge.policy = &gateway->policy};
    allow_s(connection, REQUEST_TIMEOUT_S);
    list_append(&gateway->visitors, &connection->link);
    lws_set_opaque_user_data(socket, connection);
}

// The daemon's side

static void dial(WebConnection *connection)
{
    Gateway *gateway = connection->gateway;
    // All players share the knocks that the daemon allows one address, so a stranger gets none.
    daemon_monitor_check(&gateway->monitor);
    if (gateway->monitor.knows_key &&
        !bridge_check_server(&connection->bridge, &gateway->monitor.key))
        return;
    if (gateway->dialling >= DIALLING_MAX ||
        gateway->players.count + gateway->dialling >= PLAYERS_MAX) {
        if (gateway->players.count >= PLAYERS_MAX)
            bridge_refuse(&connection->bridge, "full", "the server is full. Try again later");
        return;
    }
    if (!daemon_monitor_connect(&gateway->monitor)) {
        bridge_break(&connection->bridge);
        return;
    }
    allow_s(connection, HANDSHAKE_TIMEOUT_S);
    upstream_connect(&connection->upstream, &connection->bridge, gateway->monitor.address);
    if (connection->upstream.host &&
        epoll_ctl(gateway->epoll, EPOLL_CTL_ADD, connection->upstream.host->socket,
                  &(struct epoll_event){EPOLLIN, {.ptr = connection}}) != 0)
        upstream_disconnect(&connection->upstream);
}

void web_connection_service(WebConnection *connection)
{
    const Bridge *bridge = &connection->bridge;
    if (bridge->stage == BRIDGE_READY && !connection->upstream.host)
        dial(connection);
    upstream_service(&connection->upstream);
    if (bridge->stage == BRIDGE_OPEN && connection->deadline_ns != NEVER) {
        connection->deadline_ns = NEVER;
        list_unlink(&connection->link);
        list_append(&connection->gateway->players, &connection->link);
        if (bridge->crypto)
            daemon_monitor_read_key(&connection->gateway->monitor, bridge->server);
    } else if (bridge->stage == BRIDGE_CLOSED && !connection->is_parting) {
        connection->is_parting = true;
        allow_s(connection, PARTING_TIMEOUT_S);
    }
    set_dialling(connection, connection->upstream.host &&
                                 connection->link.list == &connection->gateway->visitors);
    if (connection->socket && (connection->is_parting || queue_size_bytes(&bridge->to_page) > 0))
        lws_callback_on_writable(connection->socket);
}

static void run_out_of_time(WebConnection *connection)
{
    if (!connection->is_websocket || connection->is_parting)
        drop(connection);
    else if (connection->bridge.stage < BRIDGE_READY)
        bridge_refuse(&connection->bridge, "out_of_order", "no invite and hello arrived in time");
    else
        bridge_break(&connection->bridge);
}

static void sweep(List *callers, int64_t now_ns)
{
    list_for_each (connection, callers, WebConnection, link) {
        if (now_ns > connection->deadline_ns)
            run_out_of_time(connection);
        web_connection_service(connection);
        if (!connection->socket && !connection->upstream.host)
            connection_free(connection);
    }
}

void callers_sweep(Gateway *gateway)
{
    sweep(&gateway->players, clock_now_ns());
    sweep(&gateway->visitors, clock_now_ns());
}

static void service_players(void *context)
{
    Gateway *gateway = context;
    list_for_each (connection, &gateway->players, WebConnection, link)
        upstream_service(&connection->upstream);
}

void callers_finish(Gateway *gateway)
{
    gateway->monitor.retry_ns = NEVER;
    // First, so that a private daemon saves the running episodes as complete.
    daemon_monitor_close(&gateway->monitor, service_players, gateway);
    list_for_each (connection, &gateway->players, WebConnection, link) {
        upstream_service(&connection->upstream);
        bridge_break(&connection->bridge);
    }
    callers_sweep(gateway);
    while (gateway->players.count > 0 && lws_service(gateway->context, 0) >= 0)
        continue;
}

void callers_free(Gateway *gateway)
{
    list_splice(&gateway->visitors, &gateway->players);
    list_for_each (connection, &gateway->visitors, WebConnection, link)
        connection_free(connection);
}

// The browser's side

static int send_messages(WebConnection *connection)
{
    Bytes *frame = &connection->gateway->frame;
    Queue *queue = &connection->bridge.to_page;
    if (connection->is_parting && queue_size_bytes(queue) == 0) {
        lws_close_reason(connection->socket, LWS_CLOSE_STATUS_NORMAL, NULL, 0);
        return CLOSE;
    }
    for (Span message; queue_pop(queue, &message);) {
        frame->count = 0;
        array_reserve(frame, LWS_PRE + message.size);
        memcpy(frame->items + LWS_PRE, message.data, message.size);
        if (lws_write(connection->socket, frame->items + LWS_PRE, message.size, LWS_WRITE_BINARY) <
            0)
            return CLOSE;
        if (queue_size_bytes(queue) > 0 && lws_send_pipe_choked(connection->socket))
            break;
    }
    if (connection->is_parting || queue_size_bytes(queue) > 0)
        lws_callback_on_writable(connection->socket);
    return 0;
}

static int send_file(WebConnection *connection)
{
    if (!connection->body.data)
        return 0;
    if (connection->body.size == 0) {
        connection->body.data = NULL;
        allow_s(connection, REQUEST_TIMEOUT_S);
        return lws_http_transaction_completed(connection->socket) ? CLOSE : 0;
    }
    lws_callback_on_writable(connection->socket);
    return static_files_send(connection->socket, &connection->body) ? 0 : CLOSE;
}

static int answer_request(WebConnection *connection, const char *path)
{
    allow_s(connection, DOWNLOAD_TIMEOUT_S);
    lws_set_timeout(connection->socket, PENDING_TIMEOUT_HTTP_CONTENT, DOWNLOAD_TIMEOUT_S);
    lws_callback_on_writable(connection->socket);
    return static_files_answer(connection->socket, connection->gateway, path, &connection->body)
               ? 0
               : CLOSE;
}

static bool header_is(struct lws *socket, enum lws_token_indexes header, const char *value)
{
    char text[16];
    return lws_hdr_copy(socket, text, sizeof text, header) > 0 && text_equal(text, value);
}

static int check_upgrade(struct lws *socket, const WebUrl *url, const char *upgrade)
{
    const char *problem = static_files_check(socket, url, true);
    if (!problem &&
        (strcasecmp(upgrade, "websocket") != 0 || !header_is(socket, WSI_TOKEN_GET_URI, "/play") ||
         !header_is(socket, WSI_TOKEN_PROTOCOL, "simtrace")))
        problem = "The only upgrade is to a WebSocket at /play, with the subprotocol simtrace.";
    return !problem || static_files_refuse(socket, url, HTTP_STATUS_FORBIDDEN, problem) ? 0 : CLOSE;
}

// The daemon sees only the gateway's user, and would admit anyone as that.
static LocalVerdict judge_browser(const WebConnection *connection)
{
    uid_t user;
    bool is_known = socket_owner_find_tcp_peer(lws_get_socket_fd(connection->socket), &user);
    return local_access_judge(&connection->gateway->local_access, is_known ? &user : NULL);
}

static int handle(WebConnection *connection, enum lws_callback_reasons reason, void *data,
                  size_t size)
{
    struct lws *socket = connection->socket;
    switch (reason) {
    case LWS_CALLBACK_HTTP:
        return answer_request(connection, data);
    case LWS_CALLBACK_HTTP_WRITEABLE:
        return send_file(connection);
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        return check_upgrade(socket, &connection->gateway->url, data);
    case LWS_CALLBACK_ESTABLISHED:
        connection->is_websocket = true;
        if (!connection->gateway->policy.requires_invites)
            connection->bridge.local_verdict = judge_browser(connection);
        allow_s(connection, GREETING_TIMEOUT_S);
        return 0;
    case LWS_CALLBACK_RECEIVE:
        bridge_hear_page(&connection->bridge, (Span){data, size}, !lws_frame_is_binary(socket),
                         lws_is_final_fragment(socket));
        web_connection_service(connection);
        return 0;
    case LWS_CALLBACK_SERVER_WRITEABLE:
        return send_messages(connection);
    case LWS_CALLBACK_WSI_DESTROY:
        connection->socket = NULL;
        bridge_break(&connection->bridge);
        web_connection_service(connection);
        return 0;
    default:
        return 0;
    }
}

int web_connection_on_event(struct lws *socket, enum lws_callback_reasons reason, void *user,
                            void *data, size_t size)
{
    (void)user;
    // With other events the socket may be a stand-in, whose data is not ours.
    static const enum lws_callback_reasons HANDLED[] = {
        LWS_CALLBACK_RECEIVE,     LWS_CALLBACK_SERVER_WRITEABLE,     LWS_CALLBACK_HTTP,
        LWS_CALLBACK_ESTABLISHED, LWS_CALLBACK_HTTP_CONFIRM_UPGRADE, LWS_CALLBACK_HTTP_WRITEABLE,
        LWS_CALLBACK_WSI_DESTROY,
    };
    for (size_t i = 0; i < COUNT_OF(HANDLED); i++) {
        if (reason != HANDLED[i])
            continue;
        WebConnection *connection = lws_get_opaque_user_data(socket);
        return connection ? handle(connection, reason, data, size) : CLOSE;
    }
    return 0;
}
