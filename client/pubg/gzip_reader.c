#include "client/pubg/gzip_reader.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "client/util/interrupt.h"

#define GZIP_MAGIC "\x1f\x8b"
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

GzipReader *gzip_reader_new(int descriptor)
{
    GzipReader *gzip = memory_new(1, sizeof *gzip);
    gzip->digest = sha256_start();
    gzip->descriptor = descriptor;
    // It fails only for want of memory.
    if (inflateInit2(&gzip->stream, GZIP_WINDOW_BITS) != Z_OK)
        memory_exhausted();
    return gzip;
}

void gzip_reader_free(GzipReader *gzip)
{
    inflateEnd(&gzip->stream);
    free(gzip);
}

static bool read_block(GzipReader *gzip, Error *error)
{
    size_t count = 0;
    while (count < sizeof gzip->raw && !gzip->has_ended) {
        ssize_t size = read(gzip->descriptor, gzip->raw + count, sizeof gzip->raw - count);
        if (size < 0 && errno != EINTR)
            return error_input(error, "cannot be read: %s", strerror(errno));
        gzip->has_ended = size == 0;
        count += (size_t)MAX(size, 0);
    }
    if (gzip->bytes_read == 0)
        gzip->is_gzip = count >= 2 && memcmp(gzip->raw, GZIP_MAGIC, 2) == 0;
    sha256_add(&gzip->digest, (Span){gzip->raw, count});
    gzip->bytes_read += (int64_t)count;
    gzip->stream.next_in = gzip->raw;
    gzip->stream.avail_in = (uInt)count;
    return true;
}

static bool refuse_gzip(const GzipReader *gzip, const char *cause, Error *error)
{
    return error_input(error,
                       "byte %" PRId64 ": the gzip data is damaged (%s). Download the file again",
                       gzip->bytes_read - gzip->stream.avail_in, cause);
}

static bool inflate_some(GzipReader *gzip, Bytes *text, size_t room, Error *error)
{
    z_stream *stream = &gzip->stream;
    stream->next_out = text->items + text->count;
    stream->avail_out = (uInt)room;
    int status = inflate(stream, Z_NO_FLUSH);
    text->count += room - stream->avail_out;
    gzip->is_inside_member = status != Z_STREAM_END;
    if (status == Z_STREAM_END)
        status = inflateReset(stream);
    if (status == Z_MEM_ERROR)
        memory_exhausted();
    // It had room, so what it lacked was input.
    if (status == Z_BUF_ERROR)
        return refuse_gzip(gzip, "it is cut short", error);
    return status == Z_OK || refuse_gzip(gzip, stream->msg ? stream->msg : zError(status), error);
}

static void copy_some(z_stream *stream, Bytes *text, size_t room)
{
    uInt size = (uInt)MIN(room, stream->avail_in);
    bytes_append(text, stream->next_in, size);
    stream->next_in += size;
    stream->avail_in -= size;
}

bool gzip_reader_fill(GzipReader *gzip, Bytes *text, size_t count, Error *error)
{
    while (text->count < count) {
        size_t room = count - text->count;
        array_reserve(text, room);
        if (gzip->stream.avail_in == 0 && !read_block(gzip, error))
            return false;
        if (gzip->stream.avail_in == 0 && !gzip->is_inside_member)
            break;
        if (!gzip->is_gzip)
            copy_some(&gzip->stream, text, room);
        else if (!inflate_some(gzip, text, room, error))
            return false;
    }
    return interrupt_check(error);
}
