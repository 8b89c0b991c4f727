#include "common/asset/importer_protocol.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/socket.h>

#include "common/base/clock.h"

typedef struct Header {
    uint32_t kind, size;
} Header;

// `event` is POLLIN to receive the bytes, or POLLOUT to send them.
static bool transfer(ImporterLink link, short event, void *data, size_t size)
{
    for (uint8_t *next = data; size > 0;) {
        int64_t left_ms = (link.deadline_ns - clock_now_ns()) / NS_PER_MS + 1;
        if (left_ms <= 0)
            return false;
        poll(&(struct pollfd){link.socket, event}, 1, (int)MIN(left_ms, INT_MAX));
        ssize_t done = event == POLLIN ? recv(link.socket, next, size, MSG_DONTWAIT)
                                       : send(link.socket, next, size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (done == 0 || (done < 0 && errno != EAGAIN))
            return false;
        next += MAX(done, 0);
        size -= (size_t)MAX(done, 0);
    }
    return true;
}

bool importer_send(ImporterLink link, ImporterMessageKind kind, Span body)
{
    Header header = {kind, (uint32_t)body.size};
    return transfer(link, POLLOUT, &header, sizeof header) &&
           transfer(link, POLLOUT, (void *)body.data, body.size);
}

bool importer_send_text(ImporterLink link, ImporterMessageKind kind, const char *text)
{
    return importer_send(link, kind, (Span){(const uint8_t *)text, strlen(text)});
}

bool importer_receive(ImporterLink link, size_t max_bytes, uint32_t *kind, Bytes *body)
{
    Header header;
    if (!transfer(link, POLLIN, &header, sizeof header) || header.size > max_bytes)
        return false;
    *kind = header.kind;
    array_free(body);
    *body = (Bytes){memory_new(header.size + 1, 1), header.size, header.size + 1};
    return transfer(link, POLLIN, body->items, header.size);
}
