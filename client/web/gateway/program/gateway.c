#include "client/web/gateway/program/gateway.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "client/util/interrupt.h"
#include "client/web/gateway/limits.h"
#include "client/web/gateway/program/static_files.h"
#include "client/web/gateway/upstream.h"
#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/random.h"
#include "common/base/socket_owner.h"
#include "common/base/text.h"

typedef struct WebConnection WebConnection;

// All that is kept of a client's address: a few bits of a salted hash, which a million share.
#define ADDRESS_GROUPS 4096
typedef uint16_t AddressGroup;

#define NEVER INT64_MAX
#define CLOSE (-1)

// One connection from a browser. It fetches files, or is upgraded to a WebSocket with a bridge and
// an upstream connection to the daemon. It is pending until the daemon has welcomed it.
struct WebConnection {
    Link link;
    Gateway *gateway;
    struct lws *socket; // NULL once it has closed
    AddressGroup group;
    int64_t deadline_ns;
    int64_t heard_ns; // the page has sent something then, and maybe since
    Span body;        // what is left to send of a file

    bool is_websocket, is_connecting, is_closing;
    Bridge bridge;
    Upstream upstream;
};

static void set_timeout_s(WebConnection *connection, int duration_s)
{
    connection->deadline_ns = clock_now_ns() + duration_s * NS_PER_S;
}

static void set_connecting(WebConnection *connection, bool is_connecting)
{
    connection->gateway->connecting_count +=
        (size_t)is_connecting - (size_t)connection->is_connecting;
    connection->is_connecting = is_connecting;
}

static void connection_free(WebConnection *connection)
{
    set_connecting(connection, false);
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
    bridge_disconnect(&connection->bridge);
    upstream_disconnect(&connection->upstream);
}

// Refusing the new connection would let anyone block the gateway by holding connections open.
static void evict_if_full(Gateway *gateway)
{
    size_t count = 0;
    uint16_t most = 0, by_group[ADDRESS_GROUPS] = {0};
    list_for_each (connection, &gateway->pending, WebConnection, link) {
        count += connection->socket != NULL;
        by_group[connection->group] += connection->socket != NULL;
        most = MAX(most, by_group[connection->group]);
    }
    if (count < PENDING_CONNECTIONS_MAX)
        return;
    list_for_each (connection, &gateway->pending, WebConnection, link) {
        if (connection->socket && by_group[connection->group] == most) {
            drop(connection);
            return;
        }
    }
}

static void web_connection_open(Gateway *gateway, struct lws *socket, AddressGroup group)
{
    evict_if_full(gateway);
    WebConnection *connection = memory_new(1, sizeof *connection);
    *connection = (WebConnection){
        .gateway = gateway, .socket = socket, group, .bridge.policy = &gateway->policy};
    set_timeout_s(connection, REQUEST_TIMEOUT_S);
    list_append(&gateway->pending, &connection->link);
    lws_set_opaque_user_data(socket, connection);
}

// The daemon's side

static void start_connect(WebConnection *connection)
{
    Gateway *gateway = connection->gateway;
    // All players share the daemon's handshake rate limit for one address, so a wrong invite uses
    // none.
    daemon_monitor_check(&gateway->monitor);
    if (gateway->monitor.knows_key &&
        !bridge_check_server(&connection->bridge, &gateway->monitor.key))
        return;
    if (gateway->connecting_count >= CONNECTING_MAX ||
        gateway->players.count + gateway->connecting_count >= PLAYERS_MAX) {
        if (gateway->players.count >= PLAYERS_MAX)
            bridge_refuse(&connection->bridge, "full", "the server is full. Try again later");
        return;
    }
    if (!daemon_monitor_connect(&gateway->monitor)) {
        bridge_disconnect(&connection->bridge);
        return;
    }
    set_timeout_s(connection, HANDSHAKE_TIMEOUT_S);
    upstream_connect(&connection->upstream, &connection->bridge, gateway->monitor.address);
    if (connection->upstream.host &&
        epoll_ctl(gateway->epoll, EPOLL_CTL_ADD, connection->upstream.host->socket,
                  &(struct epoll_event){EPOLLIN, {.ptr = connection}}) != 0)
        upstream_disconnect(&connection->upstream);
}

// Call when its upstream socket is readable. It frees no connection.
static void web_connection_service(WebConnection *connection)
{
    const Bridge *bridge = &connection->bridge;
    if (bridge->stage == BRIDGE_READY && !connection->upstream.host)
        start_connect(connection);
    upstream_service(&connection->upstream);
    if (bridge->stage == BRIDGE_OPEN && connection->deadline_ns != NEVER) {
        connection->deadline_ns = NEVER;
        list_unlink(&connection->link);
        list_append(&connection->gateway->players, &connection->link);
        if (bridge->crypto)
            daemon_monitor_set_key(&connection->gateway->monitor, bridge->server);
    } else if (bridge->stage == BRIDGE_CLOSED && !connection->is_closing) {
        connection->is_closing = true;
        set_timeout_s(connection, CLOSE_TIMEOUT_S);
    }
    set_connecting(connection, connection->upstream.host &&
                                   connection->link.list == &connection->gateway->pending);
    if (connection->socket && (connection->is_closing || queue_size_bytes(&bridge->to_page) > 0))
        lws_callback_on_writable(connection->socket);
}

static void on_timeout(WebConnection *connection)
{
    if (!connection->is_websocket || connection->is_closing)
        drop(connection);
    else if (connection->bridge.stage < BRIDGE_READY)
        bridge_refuse(&connection->bridge, "out_of_order", "no invite and hello arrived in time");
    else
        bridge_disconnect(&connection->bridge);
}

// The gateway keeps the daemon's connection alive, so it must keep the page's timeout itself. A
// page that has gone without a word would otherwise hold its seat, or its place in a study.
static bool has_gone_silent(WebConnection *connection, int64_t now_ns)
{
    int64_t limit_ns = (PING_AFTER_S + (int64_t)connection->bridge.timeout_s) * NS_PER_S;
    if (connection->bridge.stage != BRIDGE_OPEN || now_ns - connection->heard_ns <= limit_ns)
        return false;
    // libwebsockets does not report the answers to its pings, which are all that a hidden tab
    // sends.
    struct tcp_info info = {0};
    getsockopt(lws_get_socket_fd(connection->socket), IPPROTO_TCP, TCP_INFO, &info,
               &(socklen_t){sizeof info});
    connection->heard_ns = now_ns - info.tcpi_last_data_recv * NS_PER_MS;
    return now_ns - connection->heard_ns > limit_ns;
}

static void sweep(List *connections, int64_t now_ns)
{
    list_for_each (connection, connections, WebConnection, link) {
        if (now_ns > connection->deadline_ns)
            on_timeout(connection);
        else if (has_gone_silent(connection, now_ns))
            drop(connection);
        web_connection_service(connection);
        if (!connection->socket && !connection->upstream.host)
            connection_free(connection);
    }
}

// Services every connection, times out the late ones, and frees the closed ones.
static void sweep_connections(Gateway *gateway)
{
    sweep(&gateway->players, clock_now_ns());
    sweep(&gateway->pending, clock_now_ns());
}

static void service_players(void *context)
{
    Gateway *gateway = context;
    list_for_each (connection, &gateway->players, WebConnection, link)
        upstream_service(&connection->upstream);
}

// Releases the daemon, forwards its last messages, and closes every WebSocket within
// CLOSE_TIMEOUT_S.
static void close_connections(Gateway *gateway)
{
    gateway->monitor.retry_ns = NEVER;
    // First, so that a private daemon saves the running episodes as complete.
    daemon_monitor_close(&gateway->monitor, service_players, gateway);
    list_for_each (connection, &gateway->players, WebConnection, link) {
        upstream_service(&connection->upstream);
        bridge_disconnect(&connection->bridge);
    }
    sweep_connections(gateway);
    while (gateway->players.count > 0 && lws_service(gateway->context, 0) >= 0)
        continue;
}

// Call once libwebsockets has closed their sockets.
static void free_connections(Gateway *gateway)
{
    list_splice(&gateway->pending, &gateway->players);
    list_for_each (connection, &gateway->pending, WebConnection, link)
        connection_free(connection);
}

// The browser's side

static int send_messages(WebConnection *connection)
{
    Bytes *frame = &connection->gateway->frame;
    Queue *queue = &connection->bridge.to_page;
    if (connection->is_closing && queue_size_bytes(queue) == 0) {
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
    if (connection->is_closing || queue_size_bytes(queue) > 0)
        lws_callback_on_writable(connection->socket);
    return 0;
}

static int send_file(WebConnection *connection)
{
    if (!connection->body.data)
        return 0;
    if (connection->body.size == 0) {
        connection->body.data = NULL;
        set_timeout_s(connection, REQUEST_TIMEOUT_S);
        return lws_http_transaction_completed(connection->socket) ? CLOSE : 0;
    }
    lws_callback_on_writable(connection->socket);
    return static_files_send(connection->socket, &connection->body) ? 0 : CLOSE;
}

static int answer_request(WebConnection *connection, const char *path)
{
    set_timeout_s(connection, DOWNLOAD_TIMEOUT_S);
    lws_set_timeout(connection->socket, PENDING_TIMEOUT_HTTP_CONTENT, DOWNLOAD_TIMEOUT_S);
    lws_callback_on_writable(connection->socket);
    return static_files_answer(connection->socket, &connection->gateway->url,
                               &connection->gateway->unmarked_links, path, &connection->body)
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
static LocalAccessResult check_local_user(const WebConnection *connection)
{
    uid_t user;
    bool is_known = socket_owner_find_tcp_peer(lws_get_socket_fd(connection->socket), &user);
    return local_access_check(&connection->gateway->local_access, is_known ? &user : NULL);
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
            connection->bridge.local_access_result = check_local_user(connection);
        set_timeout_s(connection, WEB_HELLO_TIMEOUT_S);
        return 0;
    case LWS_CALLBACK_RECEIVE:
        bridge_on_page_data(&connection->bridge, (Span){data, size}, !lws_frame_is_binary(socket),
                            lws_is_final_fragment(socket));
        web_connection_service(connection);
        return 0;
    case LWS_CALLBACK_SERVER_WRITEABLE:
        return send_messages(connection);
    case LWS_CALLBACK_WSI_DESTROY:
        connection->socket = NULL;
        bridge_disconnect(&connection->bridge);
        web_connection_service(connection);
        return 0;
    default:
        return 0;
    }
}

static int web_connection_on_event(struct lws *socket, enum lws_callback_reasons reason, void *user,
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

// The listener and the event loop

// ENet pings and resends only when it is serviced. Messages never wait for the timer.
#define BUSY_TIMER_US (50 * LWS_US_PER_MS)
#define IDLE_TIMER_US (500 * LWS_US_PER_MS)
#define EVENTS_MAX 64
#define RECEIVE_BYTES 16384
// What the system holds back for a slow page. More would only be stale.
#define UNSENT_BYTES 16384
#define PEM_MAX_BYTES ((size_t)1024 * 1024)

static void set_option(int descriptor, int level, int name, int value)
{
    setsockopt(descriptor, level, name, &value, sizeof value);
}

static void set_accept_paused(Gateway *gateway, bool is_accept_paused)
{
    gateway->is_accept_paused = is_accept_paused;
    epoll_ctl(gateway->epoll, EPOLL_CTL_MOD, gateway->listener,
              &(struct epoll_event){is_accept_paused ? 0 : EPOLLIN});
}

// The client's address goes no further than this, so none can reach a log.
static void accept_connection(Gateway *gateway)
{
    struct sockaddr_in from = {0};
    int descriptor = accept4(gateway->listener, (struct sockaddr *)&from, &(socklen_t){sizeof from},
                             SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (descriptor < 0) {
        set_accept_paused(gateway, errno != EAGAIN && errno != ECONNABORTED);
        return;
    }
    set_option(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(descriptor, IPPROTO_TCP, TCP_NOTSENT_LOWAT, UNSENT_BYTES);
    struct lws *socket = lws_adopt_socket_vhost(gateway->vhost, descriptor);
    if (socket)
        web_connection_open(gateway, socket,
                            random_mix(gateway->address_salt ^ from.sin_addr.s_addr) %
                                ADDRESS_GROUPS);
}

static int on_epoll(struct lws *socket, enum lws_callback_reasons reason, void *user, void *data,
                    size_t size)
{
    (void)user, (void)data, (void)size;
    if (reason != LWS_CALLBACK_RAW_RX_FILE)
        return 0;
    Gateway *gateway = lws_context_user(lws_get_context(socket));
    struct epoll_event events[EVENTS_MAX];
    int count = epoll_wait(gateway->epoll, events, EVENTS_MAX, 0);
    for (int i = 0; i < count; i++) {
        if (events[i].data.ptr)
            web_connection_service(events[i].data.ptr);
        else
            accept_connection(gateway);
    }
    return 0;
}

static void on_timer(lws_sorted_usec_list_t *timer)
{
    Gateway *gateway = CONTAINER_OF(timer, Gateway, timer);
    systemd_notify_watchdog(&gateway->service, clock_now_ns());
    sweep_connections(gateway);
    daemon_monitor_check(&gateway->monitor);
    if (gateway->is_accept_paused)
        set_accept_paused(gateway, false);
    bool is_busy = gateway->pending.count + gateway->players.count > 0;
    lws_sul_schedule(gateway->context, 0, timer, on_timer, is_busy ? BUSY_TIMER_US : IDLE_TIMER_US);
}

static bool open_listener(Gateway *gateway, ENetAddress address, Error *error)
{
    randombytes_buf(&gateway->address_salt, sizeof gateway->address_salt);
    gateway->epoll = epoll_create1(EPOLL_CLOEXEC);
    gateway->listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    set_option(gateway->listener, SOL_SOCKET, SO_REUSEADDR, 1);
    if (enet_socket_bind(gateway->listener, &address) == 0 &&
        listen(gateway->listener, SOMAXCONN) == 0 &&
        enet_socket_get_address(gateway->listener, &gateway->address) == 0 &&
        epoll_ctl(gateway->epoll, EPOLL_CTL_ADD, gateway->listener,
                  &(struct epoll_event){EPOLLIN}) == 0)
        return true;
    const char *cause = strerror(errno);
    char text[ADDRESS_TEXT_SIZE];
    address_format(address, text);
    return error_failed(
        error, "cannot listen on %s: %s. Choose another port with --listen, or 0 for a free one",
        text, cause);
}

// libwebsockets would start without a file that it cannot open, and wait for it to appear.
static bool check_pem(const char *path, const char *label, const char *what, Error *error)
{
    Bytes bytes = {0};
    bool ok = file_read(path, PEM_MAX_BYTES, &bytes) ||
              error_input(error, "cannot read %s: %s", path, strerror(errno));
    if (ok && (bytes.count == 0 || !memmem(bytes.items, bytes.count, label, strlen(label))))
        ok = error_input(error, "%s holds no %s in PEM form", path, what);
    else if (ok && memmem(bytes.items, bytes.count, "ENCRYPTED", strlen("ENCRYPTED")))
        ok = error_input(error, "%s needs a passphrase. Remove it with: openssl pkey", path);
    array_free(&bytes);
    return ok;
}

bool gateway_open(Gateway *gateway, ENetAddress address, const char *certificate, const char *key,
                  Error *error)
{
    static const struct lws_protocols PROTOCOLS[] = {
        {"simtrace", web_connection_on_event, .rx_buffer_size = RECEIVE_BYTES},
        {"epoll", on_epoll},
        {0},
    };
    static const lws_retry_bo_t PINGS = {.secs_since_valid_ping = PING_AFTER_S,
                                         .secs_since_valid_hangup = PAGE_SILENCE_S};
    if (!open_listener(gateway, address, error) ||
        (certificate && !(check_pem(certificate, "CERTIFICATE-----", "certificate", error) &&
                          check_pem(key, "PRIVATE KEY-----", "private key", error))))
        return false;
    struct lws_context_creation_info settings = {
        .options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                   (certificate ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0),
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = PROTOCOLS,
        .ssl_cert_filepath = certificate,
        .ssl_private_key_filepath = key,
        .ssl_options_set = SSL_OP_NO_TLSv1 | SSL_OP_NO_TLSv1_1 | SSL_OP_NO_RENEGOTIATION,
        .alpn = "http/1.1",
        .retry_and_idle_policy = &PINGS,
        .max_http_header_data = REQUEST_HEADERS_MAX_BYTES,
        .pt_serv_buf_size = RECEIVE_BYTES,
        .timeout_secs = REQUEST_TIMEOUT_S,
        .gid = -1,
        .uid = -1,
        .user = gateway,
    };
    // Its lines can hold a client's address, or what they sent.
    lws_set_log_level(0, NULL);
    gateway->context = lws_create_context(&settings);
    gateway->vhost = gateway->context ? lws_create_vhost(gateway->context, &settings) : NULL;
    if (gateway->context && !gateway->vhost && certificate)
        return error_input(error, "cannot use %s with %s. Is the key that certificate's own?",
                           certificate, key);
    lws_sock_file_fd_type copy = {.filefd = fcntl(gateway->epoll, F_DUPFD_CLOEXEC, 0)};
    return (gateway->vhost && lws_adopt_descriptor_vhost(gateway->vhost, LWS_ADOPT_RAW_FILE_DESC,
                                                         copy, "epoll", NULL)) ||
           error_failed(error, "cannot start libwebsockets");
}

void gateway_run(Gateway *gateway)
{
    systemd_notify_ready(&gateway->service, gateway->url.text);
    on_timer(&gateway->timer);
    while (interrupt_check(&(Error){0}) && lws_service(gateway->context, 0) >= 0)
        continue;
    systemd_notify_stopping(&gateway->service);
}

void gateway_close(Gateway *gateway)
{
    close_connections(gateway);
    if (gateway->context) {
        lws_sul_schedule(gateway->context, 0, &gateway->timer, on_timer, LWS_SET_TIMER_USEC_CANCEL);
        lws_context_destroy(gateway->context);
    }
    free_connections(gateway);
    close(gateway->listener);
    close(gateway->epoll);
    array_free(&gateway->frame);
}
