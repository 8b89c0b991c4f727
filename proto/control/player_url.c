#include "proto/control/player_url.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/store/layout.h"

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"
#define PATH_CHARACTERS HOST_CHARACTERS "/~%"

bool web_host_is_loopback(const char *host)
{
    struct in_addr address;
    return text_equal(host, "localhost") || (inet_pton(AF_INET, host, &address) == 1 &&
                                             ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

static bool skip_prefix(const char **text, const char *prefix)
{
    bool is_there = strncasecmp(*text, prefix, strlen(prefix)) == 0;
    *text += is_there ? strlen(prefix) : 0;
    return is_there;
}

static bool read_url(const char *text, WebUrl *url)
{
    *url = (WebUrl){.is_secure = skip_prefix(&text, "https://")};
    if (!url->is_secure && !skip_prefix(&text, "http://"))
        return false;
    size_t length = strspn(text, HOST_CHARACTERS);
    if (length == 0 || length >= sizeof url->host)
        return false;
    for (size_t i = 0; i < length; i++)
        url->host[i] = (char)tolower(*text++);

    long usual_port = url->is_secure ? 443 : 80, port = usual_port;
    if (text[0] == ':' && isdigit((unsigned char)text[1]))
        port = strtol(text + 1, (char **)&text, 10);
    if (port < 1 || port > UINT16_MAX || (text[0] && text[0] != '/') ||
        text[strspn(text, PATH_CHARACTERS)])
        return false;

    char port_text[8] = "";
    if (port != usual_port)
        TEXT_FORMAT(port_text, ":%ld", port);
    bool has_slash = text[0] && text[strlen(text) - 1] == '/';
    return TEXT_FORMAT(url->origin, "http%s://%s%s", url->is_secure ? "s" : "", url->host,
                       port_text) &&
           TEXT_FORMAT(url->text, "%s%s%s", url->origin, text, has_slash ? "" : "/");
}

bool web_url_parse(const char *text, WebUrl *url, Error *error)
{
    // The text is not repeated, because it may be a whole link.
    if (!read_url(text, url) || text_equal(url->host, "0.0.0.0"))
        return error_input(error,
                           "the URL must be https://HOST[:PORT][/PATH], such as "
                           "https://lab.example.org/, with no ? or # and at most %d characters",
                           WEB_URL_SIZE - 2);
    return url->is_secure || web_host_is_loopback(url->host) ||
           error_input(error, "%s would send invites unencrypted. Use https", url->text);
}

bool web_url_publish(const char *store, const WebUrl *url, Error *error)
{
    Path path = path_join(store, STORE_WEB_URL), draft = path_join(store, STORE_WEB_URL ".new");
    char line[WEB_URL_SIZE + 1];
    TEXT_FORMAT(line, "%s\n", url->text);
    return (file_write(draft.text, (Span){(uint8_t *)line, strlen(line)}) &&
            rename(draft.text, path.text) == 0) ||
           error_failed(error, "cannot write %s: %s", path.text, strerror(errno));
}

bool web_url_find(const char *store, const char *given, WebUrl *url, Error *error)
{
    if (given)
        return web_url_parse(given, url, error);
    Path path = path_join(store, STORE_WEB_URL);
    Bytes bytes = {0};
    bool is_absent = !file_read(path.text, WEB_URL_SIZE, &bytes) && errno == ENOENT;
    array_push(&bytes, 0);
    char *line = (char *)bytes.items;
    line[strcspn(line, "\r\n")] = 0;
    bool ok = web_url_parse(line, url, error);
    array_free(&bytes);
    if (is_absent)
        return error_input(error,
                           "a link needs the address of the browser player, and none has served %s "
                           "yet. First start: simtrace web %s, or give the address with --url",
                           store, store);
    return ok || error_input(error, "%s holds no URL. Start simtrace web again, or give --url",
                             path.text);
}

LinkText web_url_format_link(const WebUrl *url, const char *invite, bool is_participant)
{
    LinkText link;
    TEXT_FORMAT(link.text, "%s%s#invite=%s", url->text,
                is_participant && !url->is_secure ? "?study" : "", invite);
    return link;
}

bool web_url_has_unmarked_invites(const char *store)
{
    json_t *document = json_load_file(path_join(store, STORE_INVITES).text, 0, NULL);
    const json_t *invites = json_object_get(document, "invites");
    bool is_found = false;
    for (size_t i = 0; i < json_array_size(invites); i++) {
        const json_t *invite = json_array_get(invites, i);
        is_found |= json_is_true(json_object_get(invite, "participant")) &&
                    !json_is_true(json_object_get(invite, "marked_link"));
    }
    json_decref(document);
    return is_found;
}
