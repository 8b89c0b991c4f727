#include "client/play/platform_id.h"

#include <ctype.h>
#include <strings.h>

#include "common/base/text.h"

#define SEPARATORS "?&# \t\r\n"

static bool decode(const char *text, PlatformId *result)
{
    size_t length = 0;
    for (; !strchr(SEPARATORS, *text); text++) {
        if (length == PLATFORM_ID_MAX_BYTES)
            return false;
        char byte = *text;
        if (byte == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2])) {
            byte = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 2;
        }
        result->id[length++] = byte;
    }
    return length > 0 && text_is_printable(result->id, length) && !strchr(result->id, '{');
}

PlatformId platform_id_find(const char *link, const char *key)
{
    size_t length = strlen(key);
    for (const char *pair = link; (pair = strpbrk(pair, "?&#"));) {
        pair++;
        PlatformId found = {0};
        if (strncasecmp(pair, key, length) == 0 && pair[length] == '=' &&
            decode(pair + length + 1, &found))
            return found;
    }
    return (PlatformId){0};
}
