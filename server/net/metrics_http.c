#include "server/net/metrics_http.h"

#include "common/base/text.h"

#define SCRAPERS_MAX 16
#define REQUEST_MAX_BYTES 8192
#define REQUEST_TIMEOUT_MS 5000
#define INTERVAL_MS 100
#define ACCEPTS_PER_INTERVAL 8

// One connection, which gets one reply.
typedef struct Scraper {
    uv_tcp_t socket;
    MetricsHttp *http;
    Link link; // while it is open
    uint64_t deadline_ms;
    char request[REQUEST_MAX_BYTES + 1];
    size_t request_size;
    uv_write_t write;
    Bytes reply;
} Scraper;

bool metrics_address_parse(const char *text, ENetAddress *address, Error *error)
{
    char whole[ADDRESS_TEXT_SIZE];
    bool is_port = text_to_int(text, &(int64_t){0}) && TEXT_FORMAT(whole, "127.0.0.1:%s", text);
    return address_parse(is_port ? whole : text, address, error) &&
           (address_is_loopback(*address) ||
            error_input(error,
                        "metrics have no password, so they are only for loopback, not for %s. "
                        "Use 127.0.0.1:%d, and scrape it from this machine or through a tunnel",
                        text, address->port));
}

// A scraper

static void on_closed(uv_handle_t *socket)
{
    Scraper *scraper = CONTAINER_OF(socket, Scraper, socket);
    array_free(&scraper->reply);
    free(scraper);
}

static void close_scraper(Scraper *scraper)
{
    if (!scraper->link.list)
        return;
    list_unlink(&scraper->link);
    uv_close((uv_handle_t *)&scraper->socket, on_closed);
}

static void on_written(uv_write_t *write, int status)
{
    (void)status;
    close_scraper(CONTAINER_OF(write, Scraper, write));
}

// Adds the body, and returns the status.
static const char *answer(const Scraper *scraper, Bytes *body)
{
    char method[8] = "", path[16] = "";
    sscanf(scraper->request, "%7s %15[^? \r\n]", method, path);
    bool only_reads = text_equal(method, "GET") || text_equal(method, "HEAD");
    if (only_reads && text_equal(path, "/metrics")) {
        scraper->http->write(scraper->http->context, body);
        return "200 OK";
    }
    bytes_append_text(body, "This port answers only: GET /metrics\n");
    return only_reads ? "404 Not Found" : "405 Method Not Allowed";
}

static void reply(Scraper *scraper)
{
    Bytes body = {0};
    const char *status = answer(scraper, &body);
    bytes_format(&scraper->reply,
                 "HTTP/1.1 %s\r\n"
                 "Content-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
                 "Content-Length: %zu\r\n"
                 "Allow: GET, HEAD\r\n"
                 "Connection: close\r\n\r\n",
                 status, body.count);
    if (strncmp(scraper->request, "HEAD ", 5) != 0)
        bytes_append(&scraper->reply, body.items, body.count);
    array_free(&body);

    uv_stream_t *stream = (uv_stream_t *)&scraper->socket;
    uv_buf_t buffer = uv_buf_init((char *)scraper->reply.items, (unsigned)scraper->reply.count);
    uv_read_stop(stream);
    if (uv_write(&scraper->write, stream, &buffer, 1, on_written) != 0)
        close_scraper(scraper);
}

// Once the buffer is full it offers none, and libuv reports that as a failed read.
static void offer_buffer(uv_handle_t *socket, size_t suggested_size, uv_buf_t *buffer)
{
    (void)suggested_size;
    Scraper *scraper = CONTAINER_OF(socket, Scraper, socket);
    *buffer = uv_buf_init(scraper->request + scraper->request_size,
                          (unsigned)(REQUEST_MAX_BYTES - scraper->request_size));
}

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer)
{
    (void)buffer;
    Scraper *scraper = CONTAINER_OF(socket, Scraper, socket);
    scraper->request_size += (size_t)MAX(size, 0);
    if (size < 0)
        close_scraper(scraper);
    else if (strstr(scraper->request, "\r\n\r\n") || strstr(scraper->request, "\n\n"))
        reply(scraper);
}

// The listener

static void accept_pending(MetricsHttp *http)
{
    if (!http->has_pending_connection || http->accepts_left == 0)
        return;
    http->has_pending_connection = false;
    http->accepts_left--;
    // The oldest makes room, so that idle connections cannot keep Prometheus out.
    if (http->scrapers.count == SCRAPERS_MAX)
        close_scraper(LIST_ITEM(http->scrapers.first, Scraper, link));

    Scraper *scraper = memory_new(1, sizeof *scraper);
    scraper->http = http;
    scraper->deadline_ms = uv_now(http->listener.loop) + REQUEST_TIMEOUT_MS;
    uv_tcp_init(http->listener.loop, &scraper->socket);
    list_append(&http->scrapers, &scraper->link);
    uv_stream_t *stream = (uv_stream_t *)&scraper->socket;
    if (uv_accept((uv_stream_t *)&http->listener, stream) != 0 ||
        uv_read_start(stream, offer_buffer, on_read) != 0)
        close_scraper(scraper);
}

static void on_connection(uv_stream_t *listener, int status)
{
    MetricsHttp *http = CONTAINER_OF(listener, MetricsHttp, listener);
    http->has_pending_connection |= status == 0;
    accept_pending(http);
}

static void on_timer(uv_timer_t *timer)
{
    MetricsHttp *http = CONTAINER_OF(timer, MetricsHttp, timer);
    list_for_each (scraper, &http->scrapers, Scraper, link)
        if (uv_now(timer->loop) >= scraper->deadline_ms)
            close_scraper(scraper);
    http->accepts_left = ACCEPTS_PER_INTERVAL;
    accept_pending(http);
}

bool metrics_http_listen(MetricsHttp *http, uv_loop_t *loop, ENetAddress address, Error *error)
{
    uv_tcp_init(loop, &http->listener);
    uv_timer_init(loop, &http->timer);
    struct sockaddr_in name = {AF_INET, htons(address.port), {address.host}};
    int result = uv_tcp_bind(&http->listener, (struct sockaddr *)&name, 0);
    if (result == 0)
        result = uv_listen((uv_stream_t *)&http->listener, SCRAPERS_MAX * 4, on_connection);
    if (result == 0)
        result = uv_tcp_getsockname(&http->listener, (struct sockaddr *)&name, &(int){sizeof name});
    address.port = ntohs(name.sin_port);
    address_format(address, http->address);
    if (result != 0)
        return error_failed(error, "cannot serve metrics on %s: %s. Give --metrics another port",
                            http->address, uv_strerror(result));
    uv_timer_start(&http->timer, on_timer, 0, INTERVAL_MS);
    return true;
}

void metrics_http_close(MetricsHttp *http)
{
    if (!http->listener.loop)
        return;
    list_for_each (scraper, &http->scrapers, Scraper, link)
        close_scraper(scraper);
    uv_close((uv_handle_t *)&http->listener, NULL);
    uv_close((uv_handle_t *)&http->timer, NULL);
}
