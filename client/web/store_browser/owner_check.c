#include "client/web/store_browser/owner_check.h"

#include <sodium.h>
#include <strings.h>

#include "common/base/text.h"

BrowseKey browse_key_generate(void)
{
    uint8_t bytes[BROWSE_KEY_BYTES];
    BrowseKey key;
    randombytes_buf(bytes, sizeof bytes);
    sodium_bin2hex(key.text, sizeof key.text, bytes, sizeof bytes);
    return key;
}

const char *owner_check_caller(const RequestHeaders *headers, LocalAccessResult user)
{
    char host[WEB_URL_SIZE], own_origin[WEB_URL_SIZE + sizeof "http://"];
    TEXT_FORMAT(host, "%.*s", (int)strcspn(headers->host, ":"), headers->host);
    TEXT_FORMAT(own_origin, "http://%s", headers->host);
    if (headers->is_forwarded)
        return "The store browser does not answer through a proxy. Use an SSH tunnel.";
    if (!web_host_is_loopback(host))
        return "The store browser answers only to 127.0.0.1 and localhost.";
    if (headers->origin[0] && strcasecmp(headers->origin, own_origin) != 0)
        return "The store browser answers only its own page.";
    // A user whom the kernel cannot name still needs the key.
    if (user == LOCAL_REFUSED)
        return "The store browser is for the store's owner. Your account may not write this store.";
    return NULL;
}

bool owner_check_key(const BrowseKey *key, const char *authorization)
{
    char expected[sizeof "Bearer " + sizeof key->text];
    TEXT_FORMAT(expected, "Bearer %s", key->text);
    return strlen(authorization) == strlen(expected) &&
           sodium_memcmp(authorization, expected, strlen(expected)) == 0;
}
