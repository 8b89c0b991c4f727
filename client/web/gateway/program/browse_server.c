#include "client/web/gateway/program/browse_server.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/web/gateway/limits.h"
#include "client/web/gateway/program/static_files.h"
#include "client/web/store_browser/limits.h"
#include "client/web/store_browser/routes.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/socket_owner.h"
#include "common/base/text.h"

#define NICENESS 10
#define RESTART_AFTER_MS 1000
#define CONNECTION_TIMEOUT_S 60
// An open reader would keep a daemon that stops from removing its write-ahead log.
#define CLOSE_STORE_AFTER_US (2 * LWS_US_PER_SEC)
#define SEND_BYTES (256 * 1024)
#define CLOSE (-1)

// The child process

typedef struct BrowseProcess {
    int listener;
    BrowseKey key;
    LocalAccess local_access;
    EpisodeReader reader;
    lws_sorted_usec_list_t idle_timer;
} BrowseProcess;

static bool has_hung_up(void *socket)
{
    return poll(&(struct pollfd){lws_get_socket_fd(socket), POLLRDHUP}, 1, 0) > 0;
}

// NULL if a name or a value is not UTF-8.
static json_t *read_parameters(struct lws *socket)
{
    json_t *parameters = json_object();
    char pair[REQUEST_HEADERS_MAX_BYTES];
    for (int i = 0;
         lws_hdr_copy_fragment(socket, pair, sizeof pair, WSI_TOKEN_HTTP_URI_ARGS, i) >= 0; i++) {
        char *value = pair;
        const char *name = strsep(&value, "=");
        if (json_object_set_new(parameters, name, json_string(value ? value : "")) != 0) {
            json_decref(parameters);
            return NULL;
        }
    }
    return parameters;
}

static BrowseResponse answer(BrowseProcess *process, struct lws *socket, const char *path)
{
    uid_t user;
    bool is_known = socket_owner_find_tcp_peer(lws_get_socket_fd(socket), &user);
    RequestHeaders headers = static_files_read_headers(socket);
    const char *problem = owner_check_caller(
        &headers, local_access_check(&process->local_access, is_known ? &user : NULL));
    if (problem)
        return browse_routes_refuse(HTTP_STATUS_FORBIDDEN, problem);
    if (lws_hdr_total_length(socket, WSI_TOKEN_GET_URI) == 0)
        return browse_routes_refuse(HTTP_STATUS_METHOD_NOT_ALLOWED, "Use GET.");

    char authorization[128];
    bool has_key = lws_hdr_copy(socket, authorization, sizeof authorization,
                                WSI_TOKEN_HTTP_AUTHORIZATION) > 0 &&
                   owner_check_key(&process->key, authorization);
    BrowseRequest request = {path, read_parameters(socket), has_hung_up, socket};
    if (!request.parameters)
        return browse_routes_refuse(HTTP_STATUS_BAD_REQUEST, "The address is not in UTF-8.");
    BrowseResponse response = browse_routes_answer(&process->reader, &request, has_key);
    json_decref(request.parameters);
    return response;
}

// libwebsockets keeps what the socket does not take at once.
static int send_response(struct lws *socket, const BrowseResponse *response)
{
    bool is_ok = response->status == HTTP_STATUS_OK;
    Bytes out = {0};
    bytes_append(&out, (uint8_t[LWS_PRE]){0}, LWS_PRE);
    bytes_format(&out,
                 "HTTP/1.1 %u %s\r\n"
                 "Content-Type: %s; charset=utf-8\r\n"
                 "Content-Length: %zu\r\n"
                 "Content-Security-Policy: default-src 'none'; script-src 'self'; "
                 "style-src 'self'; img-src data:; connect-src 'self'; base-uri 'none'; "
                 "form-action 'none'; frame-ancestors 'none'\r\n"
                 "Referrer-Policy: no-referrer\r\n"
                 "X-Content-Type-Options: nosniff\r\n"
                 "Cross-Origin-Opener-Policy: same-origin\r\n"
                 "Cross-Origin-Resource-Policy: same-origin\r\n"
                 "Cache-Control: no-store\r\n"
                 "%s\r\n",
                 response->status, is_ok ? "OK" : "Refused", response->type, response->body.count,
                 is_ok ? "" : "Allow: GET\r\nConnection: close\r\n");
    bytes_append(&out, response->body.items, response->body.count);
    bool is_sent = lws_write(socket, out.items + LWS_PRE, out.count - LWS_PRE, LWS_WRITE_HTTP) >= 0;
    array_free(&out);
    return is_sent && is_ok && lws_http_transaction_completed(socket) == 0 ? 0 : CLOSE;
}

static void on_idle(lws_sorted_usec_list_t *timer)
{
    episode_reader_close(&CONTAINER_OF(timer, BrowseProcess, idle_timer)->reader);
}

static int on_http(struct lws *socket, enum lws_callback_reasons reason, void *user, void *data,
                   size_t size)
{
    (void)user, (void)size;
    if (reason != LWS_CALLBACK_HTTP)
        return reason == LWS_CALLBACK_HTTP_CONFIRM_UPGRADE ? CLOSE : 0;
    struct lws_context *context = lws_get_context(socket);
    BrowseProcess *process = lws_context_user(context);
    BrowseResponse response = answer(process, socket, data);
    int result = send_response(socket, &response);
    array_free(&response.body);
    lws_sul_schedule(context, 0, &process->idle_timer, on_idle, CLOSE_STORE_AFTER_US);
    return result;
}

static int on_listener(struct lws *socket, enum lws_callback_reasons reason, void *user, void *data,
                       size_t size)
{
    (void)user, (void)data, (void)size;
    if (reason != LWS_CALLBACK_RAW_RX_FILE)
        return 0;
    const BrowseProcess *process = lws_context_user(lws_get_context(socket));
    int descriptor = accept4(process->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (descriptor >= 0) {
        setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        lws_adopt_socket_vhost(lws_get_vhost(socket), descriptor);
    }
    return 0;
}

// Returns only if it fails. It writes nothing, so it may be killed at any time.
static void serve(BrowseProcess *process)
{
    static const struct lws_protocols PROTOCOLS[] = {
        {"http", on_http, .tx_packet_size = SEND_BYTES},
        {"listener", on_listener},
        {0},
    };
    struct lws_context_creation_info settings = {
        .options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS,
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = PROTOCOLS,
        .max_http_header_data = REQUEST_HEADERS_MAX_BYTES,
        .fd_limit_per_thread = BROWSE_CONNECTIONS_MAX,
        .timeout_secs = CONNECTION_TIMEOUT_S,
        .timeout_secs_ah_idle = CONNECTION_TIMEOUT_S,
        .keepalive_timeout = CONNECTION_TIMEOUT_S,
        .gid = -1,
        .uid = -1,
        .user = process,
    };
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    sqlite3_hard_heap_limit64((sqlite3_int64)BROWSE_QUERY_MEMORY_MAX_BYTES);
    lws_set_log_level(0, NULL);
    struct lws_context *context = lws_create_context(&settings);
    struct lws_vhost *vhost = context ? lws_create_vhost(context, &settings) : NULL;
    lws_sock_file_fd_type listener = {.filefd = process->listener};
    if (vhost &&
        lws_adopt_descriptor_vhost(vhost, LWS_ADOPT_RAW_FILE_DESC, listener, "listener", NULL))
        while (lws_service(context, 0) >= 0)
            continue;
    log_error("the store browser cannot use libwebsockets");
}

// As fork, but the child does not outlive its parent.
static pid_t fork_dependent(void)
{
    pid_t parent = getpid(), child = fork();
    if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
        _exit(ERROR_FAILED);
    return child;
}

// A search that runs out of memory ends the server. To bring it back by restarting the gateway
// would interrupt the players.
static _Noreturn void supervise(BrowseProcess *process)
{
    for (;; clock_sleep_ms(RESTART_AFTER_MS)) {
        pid_t server = fork_dependent();
        if (server == 0) {
            serve(process);
            _exit(ERROR_FAILED);
        }
        if (server > 0)
            waitpid(server, NULL, 0);
        log_warning("the store browser has stopped, and starts again");
    }
}

// The gateway's side

// Returns -1, with the cause in errno, or else the socket and its port.
static int listen_on_loopback(int *port)
{
    struct sockaddr_in address = {AF_INET, htons((uint16_t)*port), {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return -1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0) {
        close(listener);
        return -1;
    }
    *port = ntohs(address.sin_port);
    return listener;
}

bool browse_server_start(BrowseServer *server, const char *store, int port, Error *error)
{
    bool is_automatic = port == BROWSE_PORT_AUTOMATIC;
    port = is_automatic ? DEFAULT_BROWSE_PORT : port;
    int listener = listen_on_loopback(&port);
    if (listener < 0 && is_automatic) {
        port = 0;
        listener = listen_on_loopback(&port);
    }
    if (listener < 0)
        return error_failed(error,
                            "the store browser cannot listen on 127.0.0.1:%d: %s. Choose another "
                            "port with --browse-port, or give --no-browse",
                            port, strerror(errno));

    BrowseProcess process = {listener, browse_key_generate(), {store}, {store}};
    TEXT_FORMAT(server->url, "http://127.0.0.1:%d/#key=%s", port, process.key.text);
    server->process = fork_dependent();
    if (server->process == 0)
        supervise(&process);
    bool ok = server->process > 0 ||
              error_failed(error, "cannot start the store browser: %s", strerror(errno));
    close(listener);
    return ok;
}

bool browse_server_publish(const BrowseServer *server, const char *store, Error *error)
{
    Path path = path_join(store, STORE_BROWSE_URL);
    Path draft = path_join(store, STORE_BROWSE_URL ".XXXXXX");
    int file = mkstemp(draft.text);
    bool ok = (file >= 0 && dprintf(file, "%s\n", server->url) > 0 &&
               rename(draft.text, path.text) == 0) ||
              error_failed(error, "cannot write %s: %s", path.text, strerror(errno));
    if (file >= 0 && !ok)
        unlink(draft.text);
    if (file >= 0)
        close(file);
    return ok;
}

void browse_server_stop(BrowseServer *server)
{
    if (server->process > 0) {
        kill(server->process, SIGKILL);
        waitpid(server->process, NULL, 0);
    }
    server->process = 0;
}
