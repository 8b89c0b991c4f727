#include "proto/control/control.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/store/layout.h"

static bool bind_privately(int endpoint, const struct sockaddr_un *address)
{
    unlink(address->sun_path);
    return bind(endpoint, (const struct sockaddr *)address, sizeof *address) == 0 &&
           chmod(address->sun_path, 0600) == 0 && listen(endpoint, SOMAXCONN) == 0;
}

static int open_socket(const char *store, bool listening)
{
    int folder = open(store, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return -1;
    // A socket's path has at most 107 bytes. Going through the descriptor makes any folder fit.
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    TEXT_FORMAT(address.sun_path, "/proc/self/fd/%d/" STORE_CONTROL_SOCKET, folder);

    int endpoint = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool ok = endpoint >= 0 &&
              (listening ? bind_privately(endpoint, &address)
                         : connect(endpoint, (struct sockaddr *)&address, sizeof address) == 0);
    int cause = errno;
    if (!ok && endpoint >= 0)
        close(endpoint);
    close(folder);
    errno = cause;
    return ok ? endpoint : -1;
}

int control_listen(const char *store)
{
    return open_socket(store, true);
}

int control_connect(const char *store)
{
    return open_socket(store, false);
}

static int append(const char *text, size_t size, void *out)
{
    bytes_append(out, text, size);
    return 0;
}

void control_put(Bytes *out, const json_t *object)
{
    json_dump_callback(object, append, out, JSON_COMPACT);
    array_push(out, '\n');
}

static bool has_too_many_values(const uint8_t *line, size_t length)
{
    size_t count = 0;
    for (size_t i = 0; length > CONTROL_LINE_VALUES_MAX && i < length; i++)
        count += line[i] == ',' || line[i] == '[' || line[i] == '{';
    return count > CONTROL_LINE_VALUES_MAX;
}

json_t *control_take(Bytes *received, Error *error)
{
    error->kind = ERROR_NONE;
    const uint8_t *end = received->count ? memchr(received->items, '\n', received->count) : NULL;
    size_t length = end ? (size_t)(end - received->items) : received->count;
    if (length > CONTROL_LINE_MAX_BYTES)
        error_set(error, ERROR_INPUT, "a line is longer than %d bytes", CONTROL_LINE_MAX_BYTES);
    else if (end && has_too_many_values(received->items, length))
        error_set(error, ERROR_INPUT, "a line has more than %d values", CONTROL_LINE_VALUES_MAX);
    if (!end || error->kind != ERROR_NONE)
        return NULL;
    json_t *object = json_loadb((const char *)received->items, length, 0, NULL);
    bytes_consume(received, length + 1);
    if (json_is_object(object))
        return object;
    json_decref(object);
    error_set(error, ERROR_INPUT, "each line must be one JSON object");
    return NULL;
}
