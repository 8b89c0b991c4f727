#include "client/web/gateway/program/gateway.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "client/util/interrupt.h"
#include "client/web/gateway/limits.h"
#include "client/web/gateway/program/web_connection.h"
#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/random.h"

// ENet pings and resends only when it is serviced. Messages never wait for the alarm.
#define BUSY_ALARM_US (50 * LWS_US_PER_MS)
#define IDLE_ALARM_US (500 * LWS_US_PER_MS)
#define EVENTS_MAX 64
#define RECEIVE_BYTES 16384
// What the system holds back for a slow page. More would only be stale.
#define UNSENT_BYTES 16384
#define PEM_MAX_BYTES ((size_t)1024 * 1024)

static void set_option(int descriptor, int level, int name, int value)
{
    setsockopt(descriptor, level, name, &value, sizeof value);
}

static void listen_for_callers(Gateway *gateway, bool is_deaf)
{
    gateway->is_deaf = is_deaf;
    epoll_ctl(gateway->epoll, EPOLL_CTL_MOD, gateway->listener,
              &(struct epoll_event){is_deaf ? 0 : EPOLLIN});
}

// The caller's address goes no further than this, so none can reach a log.
static void accept_connection(Gateway *gateway)
{
    struct sockaddr_in from = {0};
    int descriptor = accept4(gateway->listener, (struct sockaddr *)&from, &(socklen_t){sizeof from},
                             SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (descriptor < 0) {
        listen_for_callers(gateway, errno != EAGAIN && errno != ECONNABORTED);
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

static void on_alarm(lws_sorted_usec_list_t *alarm)
{
    Gateway *gateway = CONTAINER_OF(alarm, Gateway, alarm);
    systemd_notify_watchdog(&gateway->service, clock_now_ns());
    callers_sweep(gateway);
    daemon_monitor_check(&gateway->monitor);
    if (gateway->is_deaf)
        listen_for_callers(gateway, false);
    bool is_busy = gateway->visitors.count + gateway->players.count > 0;
    lws_sul_schedule(gateway->context, 0, alarm, on_alarm, is_busy ? BUSY_ALARM_US : IDLE_ALARM_US);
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
    // Its lines can hold a caller's address, or what they sent.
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
    on_alarm(&gateway->alarm);
    while (interrupt_check(&(Error){0}) && lws_service(gateway->context, 0) >= 0)
        continue;
    systemd_notify_stopping(&gateway->service);
}

void gateway_close(Gateway *gateway)
{
    callers_finish(gateway);
    if (gateway->context) {
        lws_sul_cancel(&gateway->alarm);
        lws_context_destroy(gateway->context);
    }
    callers_free(gateway);
    close(gateway->listener);
    close(gateway->epoll);
    array_free(&gateway->frame);
}
