#include "client/telemetry/unpacker.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "client/work/interrupt.h"

#define GZIP_MAGIC "\x1f\x8b"
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

Unpacker *unpacker_new(int descriptor)
{
    Unpacker *unpacker = memory_new(1, sizeof *unpacker);
    unpacker->digest = sha256_start();
    unpacker->descriptor = descriptor;
    // It fails only for want of memory.
    if (inflateInit2(&unpacker->stream, GZIP_WINDOW_BITS) != Z_OK)
        abort();
    return unpacker;
}

void unpacker_free(Unpacker *unpacker)
{
    inflateEnd(&unpacker->stream);
    free(unpacker);
}

static bool read_block(Unpacker *unpacker, Error *error)
{
    size_t count = 0;
    while (count < sizeof unpacker->raw && !unpacker->has_ended) {
        ssize_t size =
            read(unpacker->descriptor, unpacker->raw + count, sizeof unpacker->raw - count);
        if (size < 0 && errno != EINTR)
            return error_input(error, "cannot be read: %s", strerror(errno));
        unpacker->has_ended = size == 0;
        count += (size_t)MAX(size, 0);
    }
    if (unpacker->bytes_read == 0)
        unpacker->is_gzip = count >= 2 && memcmp(unpacker->raw, GZIP_MAGIC, 2) == 0;
    sha256_add(&unpacker->digest, (Span){unpacker->raw, count});
    unpacker->bytes_read += (int64_t)count;
    unpacker->stream.next_in = unpacker->raw;
    unpacker->stream.avail_in = (uInt)count;
    return true;
}

static bool refuse_gzip(const Unpacker *unpacker, const char *cause, Error *error)
{
    return error_input(error,
                       "byte %" PRId64 ": the gzip data is damaged (%s). Download the file again",
                       unpacker->bytes_read - unpacker->stream.avail_in, cause);
}

static bool inflate_some(Unpacker *unpacker, Bytes *text, size_t room, Error *error)
{
    z_stream *stream = &unpacker->stream;
    stream->next_out = text->items + text->count;
    stream->avail_out = (uInt)room;
    int status = inflate(stream, Z_NO_FLUSH);
    text->count += room - stream->avail_out;
    unpacker->is_inside_member = status != Z_STREAM_END;
    if (status == Z_STREAM_END)
        status = inflateReset(stream);
    // It had room, so what it lacked was input.
    if (status == Z_BUF_ERROR)
        return refuse_gzip(unpacker, "it is cut short", error);
    return status == Z_OK ||
           refuse_gzip(unpacker, stream->msg ? stream->msg : zError(status), error);
}

static void copy_some(z_stream *stream, Bytes *text, size_t room)
{
    uInt size = (uInt)MIN(room, stream->avail_in);
    bytes_append(text, stream->next_in, size);
    stream->next_in += size;
    stream->avail_in -= size;
}

bool unpacker_fill(Unpacker *unpacker, Bytes *text, size_t count, Error *error)
{
    while (text->count < count) {
        size_t room = count - text->count;
        array_reserve(text, room);
        if (unpacker->stream.avail_in == 0 && !read_block(unpacker, error))
            return false;
        if (unpacker->stream.avail_in == 0 && !unpacker->is_inside_member)
            break;
        if (!unpacker->is_gzip)
            copy_some(&unpacker->stream, text, room);
        else if (!inflate_some(unpacker, text, room, error))
            return false;
    }
    return interrupt_check(error);
}
