#include "client/web/gateway/origin_check.h"

#include <strings.h>

#include "common/base/text.h"

// Another site can point its own name at this address, but cannot make a browser send ours. Any
// port will do, because a tunnel or a proxy may change it.
static bool knows_host(const WebUrl *url, const char *host_and_port)
{
    char host[WEB_URL_SIZE];
    TEXT_FORMAT(host, "%.*s", (int)strcspn(host_and_port, ":"), host_and_port);
    return web_host_is_loopback(host) || strcasecmp(host, url->host) == 0;
}

static bool is_own_page(const WebUrl *url, const RequestHeaders *headers)
{
    char local[WEB_URL_SIZE + sizeof "http://"];
    TEXT_FORMAT(local, "http://%s", headers->host);
    return strcasecmp(headers->origin, url->is_secure ? url->origin : local) == 0;
}

const char *origin_check(const WebUrl *url, const RequestHeaders *headers)
{
    if (headers->is_forwarded && !url->is_secure)
        return "This gateway serves only its own machine. Behind a proxy, start it with --url.";
    if (!knows_host(url, headers->host))
        return "This gateway does not go by that name. Use the address that it printed, or start "
               "it with --url.";
    if (headers->wants_socket && !is_own_page(url, headers))
        return "Only this gateway's own page may connect.";
    return NULL;
}
