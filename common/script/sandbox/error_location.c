#include "common/script/sandbox/error_location.h"

// The colon of the first ":123: " on the first line, or NULL.
static const char *find_line_number(const char *message)
{
    for (const char *at = message; *at && *at != '\n' && at < message + ERROR_MESSAGE_MAX; at++) {
        size_t digits = *at == ':' ? strspn(at + 1, "0123456789") : 0;
        if (digits > 0 && strncmp(at + 1 + digits, ": ", 2) == 0)
            return at;
    }
    return NULL;
}

static bool is_shortened(const char *path, const char *name, size_t name_length)
{
    if (strncmp(name, "...", 3) != 0 || name_length > strlen(path))
        return false;
    size_t kept = name_length - 3;
    return memcmp(name + 3, path + strlen(path) - kept, kept) == 0;
}

void error_with_file_location(const char *path, int line, const char *message, Error *error)
{
    const char *colon = find_line_number(message);
    if (path && !colon)
        error_set(error, ERROR_INPUT, "%s:%d: %s", path, line, message);
    else if (path && is_shortened(path, message, (size_t)(colon - message)))
        error_set(error, ERROR_INPUT, "%s%s", path, colon);
    else
        error_set(error, ERROR_INPUT, "%s", message);
}

void error_with_location(lua_State *lua, const char *message, Error *error)
{
    lua_Debug frame;
    for (int level = 0; lua_getstack(lua, level, &frame); level++) {
        lua_getinfo(lua, "Sl", &frame);
        if (frame.currentline > 0) {
            const char *path = frame.source[0] == '@' ? frame.source + 1 : frame.short_src;
            error_with_file_location(path, frame.currentline, message, error);
            return;
        }
    }
    error_with_file_location(NULL, 0, message, error);
}
