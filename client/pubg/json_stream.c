#include "client/pubg/json_stream.h"

#include <inttypes.h>

#include "common/base/text.h"

#define BUFFER_BYTES (8 * JSON_STREAM_WINDOW_BYTES)
#define CHARACTER_MAX_BYTES 4
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define DECODING (JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL)

static size_t bytes_left(const JsonStream *stream)
{
    return stream->text.count - stream->taken;
}

// Afterwards more than a window's worth is left, unless the text ends sooner.
static bool refill(JsonStream *stream, Error *error)
{
    if (stream->has_ended || bytes_left(stream) > JSON_STREAM_WINDOW_BYTES)
        return true;
    bytes_consume(&stream->text, stream->taken);
    stream->offset += (int64_t)stream->taken;
    stream->taken = 0;
    bool ok = gzip_reader_fill(stream->gzip, &stream->text, BUFFER_BYTES, error);
    stream->has_ended = stream->text.count < BUFFER_BYTES;
    return ok;
}

bool json_stream_refuse(const JsonStream *stream, const char *fault, Error *error)
{
    return error_input(error, "byte %" PRId64 "%s: %s", stream->offset + (int64_t)stream->taken,
                       stream->gzip->is_gzip ? " of the unpacked text" : "",
                       bytes_left(stream) > 0 ? fault : "the file is cut short. Download it again");
}

bool json_stream_begin(JsonStream *stream, Error *error)
{
    if (!refill(stream, error))
        return false;
    const uint8_t *start = stream->text.items;
    if (bytes_left(stream) < 4)
        return true;
    if (memcmp(start, BYTE_ORDER_MARK, 3) == 0)
        stream->taken = 3;
    // With or without a mark, a zero stands beside the bracket.
    return !(memchr(start, 0, 4) && memchr(start, '[', 4)) ||
           json_stream_refuse(stream, "the text is UTF-16. Save it as UTF-8", error);
}

bool json_stream_peek(JsonStream *stream, int *next, Error *error)
{
    for (; refill(stream, error); stream->taken++) {
        *next = bytes_left(stream) > 0 ? stream->text.items[stream->taken] : JSON_STREAM_END;
        if (*next != ' ' && *next != '\t' && *next != '\n' && *next != '\r')
            return true;
    }
    return false;
}

bool json_stream_expect(JsonStream *stream, char mark, const char *expected, Error *error)
{
    int next;
    if (!json_stream_peek(stream, &next, error))
        return false;
    if (next != mark) {
        char fault[128];
        TEXT_FORMAT(fault, "expected %s", expected);
        return json_stream_refuse(stream, fault, error);
    }
    stream->taken++;
    return true;
}

static bool refuse_as_jansson(JsonStream *stream, const json_error_t *fault, Error *error)
{
    const char *cause = "this is not valid JSON. Download the file again";
    if (json_error_code(fault) == json_error_invalid_utf8)
        cause = "the text is not UTF-8. Download the file again";
    else if (json_error_code(fault) == json_error_numeric_overflow)
        cause = "a number is too large";
    else if (json_error_code(fault) == json_error_stack_overflow)
        cause = "the values are nested too deeply";
    stream->taken += (size_t)fault->position;
    return json_stream_refuse(stream, cause, error);
}

bool json_stream_take_value(JsonStream *stream, json_t **value, Error *error)
{
    *value = NULL;
    if (!refill(stream, error))
        return false;
    const char *start = (const char *)stream->text.items + stream->taken;
    size_t size = MIN(bytes_left(stream), JSON_STREAM_WINDOW_BYTES);
    json_error_t fault;
    *value = json_loadb(start, size, DECODING, &fault);
    if (!*value && json_error_code(&fault) == json_error_numeric_overflow)
        *value = json_loadb(start, size, DECODING | JSON_DECODE_INT_AS_REAL, &fault);
    if (*value) {
        stream->taken += (size_t)fault.position;
        return true;
    }
    bool met_edge = (size_t)fault.position + CHARACTER_MAX_BYTES > size;
    return (met_edge && size < bytes_left(stream)) || refuse_as_jansson(stream, &fault, error);
}

bool json_stream_skip_string(JsonStream *stream, Error *error)
{
    if (!json_stream_expect(stream, '"', "a JSON value", error))
        return false;
    for (bool is_escaped = false; refill(stream, error);) {
        if (bytes_left(stream) == 0 || stream->text.items[stream->taken] < ' ')
            return json_stream_refuse(stream, "a string holds a control character", error);
        uint8_t byte = stream->text.items[stream->taken++];
        if (byte == '"' && !is_escaped)
            return true;
        is_escaped = byte == '\\' && !is_escaped;
    }
    return false;
}
