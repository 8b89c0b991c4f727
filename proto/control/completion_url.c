#include "proto/control/completion_url.h"

#include "common/base/array.h"
#include "common/base/text.h"
#include "proto/control/player_url.h"

// As RFC 3986 has them.
#define UNRESERVED "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~"
#define URL_CHARACTERS UNRESERVED ":/?#[]@!$&'()*+,;=%"

static bool skip(const char **text, const char *prefix)
{
    bool is_there = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += is_there ? strlen(prefix) : 0;
    return is_there;
}

bool completion_url_check(const char *pattern, Error *error)
{
    if (strlen(pattern) > COMPLETION_URL_MAX_BYTES)
        return error_input(error, "completion_url has more than %d bytes",
                           COMPLETION_URL_MAX_BYTES);
    const char *slashes = strstr(pattern, "://"), *rest = slashes ? slashes + 3 : pattern;
    rest += strcspn(rest, "/?#");
    char origin[WEB_URL_SIZE];
    if (!TEXT_FORMAT(origin, "%.*s", (int)(rest - pattern), pattern) ||
        !web_url_parse(origin, &(WebUrl){0}, error))
        return error_input(error, "completion_url must begin with https:// and a host name, as in "
                                  "https://example.org/done?code=" COMPLETION_URL_CODE);
    int codes = 0, ids = 0;
    while (*(rest += strspn(rest, URL_CHARACTERS))) {
        if (skip(&rest, COMPLETION_URL_CODE))
            codes++;
        else if (skip(&rest, COMPLETION_URL_PLATFORM_ID))
            ids++;
        else if (*rest == '{')
            return error_input(error,
                               "the only placeholders in completion_url are " COMPLETION_URL_CODE
                               " and " COMPLETION_URL_PLATFORM_ID);
        else
            return error_input(error,
                               "character %d of completion_url cannot be in an address. Write it "
                               "with a %%, as in %%20 for a space",
                               (int)(rest - pattern) + 1);
    }
    return (codes <= 1 && ids <= 1) ||
           error_input(error, "completion_url may have each placeholder only once");
}

static void append_encoded(Bytes *url, const char *text)
{
    for (; *text; text++)
        bytes_format(url, strchr(UNRESERVED, *text) ? "%c" : "%%%02X", (unsigned char)*text);
}

void completion_url_fill(const char *pattern, const char *code, const char *platform_id,
                         char url[COMPLETION_URL_SIZE])
{
    Bytes filled = {0};
    while (*pattern) {
        if (skip(&pattern, COMPLETION_URL_CODE))
            append_encoded(&filled, code);
        else if (skip(&pattern, COMPLETION_URL_PLATFORM_ID))
            append_encoded(&filled, platform_id);
        else
            array_push(&filled, (uint8_t)*pattern++);
    }
    array_push(&filled, '\0');
    text_copy(url, COMPLETION_URL_SIZE, (const char *)filled.items);
    array_free(&filled);
}
