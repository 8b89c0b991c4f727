#include "client/web/gateway/program/static_files.h"

#include "common/base/text.h"

#define HEADERS_MAX_BYTES 2048
#define PIECE_BYTES 16384
#define PLAIN_TEXT "text/plain; charset=utf-8"

typedef struct StaticFile {
    const char *path, *bytes;
    size_t size;
} StaticFile;

static const StaticFile FILES[] = {
#include "client/web/site.inc"
    {0},
};

static const StaticFile *find_file(const char *path)
{
    const StaticFile *file = FILES;
    while (file->path && !text_equal(file->path, path))
        file++;
    return file->path ? file : NULL;
}

bool static_files_has_player(void)
{
    return find_file("player.wasm") != NULL;
}

static const char *type_of(const char *path)
{
    static const char *const TYPES[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".wasm", "application/wasm"},
        {".json", "application/json"},
        {".svg", "image/svg+xml"},
        {".png", "image/png"},
    };
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < COUNT_OF(TYPES); i++)
        if (text_equal(ending, TYPES[i][0]))
            return TYPES[i][1];
    return "application/octet-stream";
}

static bool has_header(struct lws *socket, const char *name)
{
    return lws_hdr_custom_length(socket, name, (int)strlen(name)) > 0;
}

RequestHeaders static_files_read_headers(struct lws *socket)
{
    RequestHeaders headers = {
        .is_forwarded = lws_hdr_total_length(socket, WSI_TOKEN_X_FORWARDED_FOR) > 0 ||
                        lws_hdr_total_length(socket, WSI_TOKEN_HTTP_X_REAL_IP) > 0 ||
                        has_header(socket, "forwarded:"),
    };
    if (lws_hdr_copy(socket, headers.host, sizeof headers.host, WSI_TOKEN_HOST) < 0)
        headers.host[0] = 0;
    if (lws_hdr_copy(socket, headers.origin, sizeof headers.origin, WSI_TOKEN_ORIGIN) < 0)
        TEXT_COPY(headers.origin, "null"); // too long to be ours
    return headers;
}

const char *static_files_check(struct lws *socket, const WebUrl *url, bool wants_socket)
{
    RequestHeaders headers = static_files_read_headers(socket);
    headers.wants_socket = wants_socket;
    return origin_check(url, &headers);
}

// Written out here, because libwebsockets would answer a refused upgrade as HTTP/1.0.
static bool send_headers(struct lws *socket, const WebUrl *url, unsigned status, const char *type,
                         size_t size)
{
    char buffer[LWS_PRE + HEADERS_MAX_BYTES], *text = buffer + LWS_PRE;
    // To older versions of Safari, 'self' does not cover a WebSocket.
    text_format(text, HEADERS_MAX_BYTES,
                "HTTP/1.1 %u %s\r\n"
                "Content-Type: %s\r\n"
                "Content-Length: %zu\r\n"
                "Content-Security-Policy: default-src 'none'; "
                "script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self' data:; "
                "connect-src 'self' ws%s; base-uri 'none'; form-action 'none'; "
                "frame-ancestors 'none'\r\n"
                "Referrer-Policy: no-referrer\r\n"
                "X-Content-Type-Options: nosniff\r\n"
                "Cross-Origin-Opener-Policy: same-origin\r\n"
                "Cross-Origin-Embedder-Policy: require-corp\r\n"
                "Cross-Origin-Resource-Policy: same-origin\r\n"
                "Cache-Control: no-cache\r\n"
                "%s\r\n",
                status, status == HTTP_STATUS_OK ? "OK" : "Refused", type, size,
                url->origin + strlen("http"),
                status == HTTP_STATUS_OK ? "" : "Allow: GET, HEAD\r\nConnection: close\r\n");
    return lws_write(socket, (uint8_t *)text, strlen(text), LWS_WRITE_HTTP_HEADERS) >= 0;
}

bool static_files_send(struct lws *socket, Span *body)
{
    uint8_t buffer[LWS_PRE + PIECE_BYTES];
    size_t size = MIN(body->size, (size_t)PIECE_BYTES);
    memcpy(buffer + LWS_PRE, body->data, size);
    *body = (Span){body->data + size, body->size - size};
    return size == 0 || lws_write(socket, buffer + LWS_PRE, size, LWS_WRITE_HTTP) >= 0;
}

bool static_files_refuse(struct lws *socket, const WebUrl *url, unsigned status, const char *why)
{
    Span body = {(const uint8_t *)why, strlen(why)};
    if (send_headers(socket, url, status, PLAIN_TEXT, body.size))
        static_files_send(socket, &body);
    return false;
}

static const StaticFile *find_answer(UnmarkedLinks *links, const char *path)
{
    static const StaticFile UNMARKED_LINKS[] = {
        {"unmarked-links.json", "false", sizeof "false" - 1},
        {"unmarked-links.json", "true", sizeof "true" - 1}};
    if (text_equal(path, UNMARKED_LINKS->path)) {
        // They can be revoked, but no more are made.
        links->exist = links->exist && web_url_has_unmarked_invites(links->store);
        return &UNMARKED_LINKS[links->exist];
    }
    // A link whose # was escaped has its fragment in the path. The page explains that.
    bool is_escaped_link = (path[0] == '#' || path[0] == '%') && !strchr(path, '/');
    return find_file(path[0] && !is_escaped_link ? path : "index.html");
}

bool static_files_answer(struct lws *socket, const WebUrl *url, UnmarkedLinks *links,
                         const char *path, Span *body)
{
    bool is_get = lws_hdr_total_length(socket, WSI_TOKEN_GET_URI) > 0;
    const char *problem = static_files_check(socket, url, false);
    path += path[0] == '/';
    const StaticFile *file = find_answer(links, path);
    if (problem)
        return static_files_refuse(socket, url, HTTP_STATUS_FORBIDDEN, problem);
    if (!is_get && lws_hdr_total_length(socket, WSI_TOKEN_HEAD_URI) == 0)
        return static_files_refuse(socket, url, HTTP_STATUS_METHOD_NOT_ALLOWED, "Use GET or HEAD.");
    if (!file)
        return static_files_refuse(socket, url, HTTP_STATUS_NOT_FOUND, "There is no such page.");
    *body = (Span){(const uint8_t *)file->bytes, is_get ? file->size : 0};
    return send_headers(socket, url, HTTP_STATUS_OK, type_of(file->path), file->size);
}
