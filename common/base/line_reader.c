#include "common/base/line_reader.h"

#include <errno.h>
#include <unistd.h>

#define READ_BYTES 65536

LineReader line_reader_from(int descriptor)
{
    return (LineReader){TEXT_LINE_MAX_BYTES, .digest = sha256_start(), .descriptor = descriptor};
}

void line_reader_close(LineReader *file)
{
    close(file->descriptor);
    array_free(&file->raw);
    array_free(&file->text);
}

LinePosition line_reader_tell(const LineReader *file)
{
    size_t unread = file->raw.count;
    if (file->taken < file->text.count)
        unread += text_encoded_size(
            file->encoding, (Span){file->text.items + file->taken, file->text.count - file->taken});
    return (LinePosition){file->offset - (int64_t)unread, file->line_number, file->encoding};
}

bool line_reader_seek(LineReader *file, LinePosition position, Error *error)
{
    file->offset = position.offset;
    file->line_number = position.lines_before;
    file->encoding = position.encoding;
    return lseek(file->descriptor, position.offset, SEEK_SET) >= 0 ||
           error_input(error, "cannot be read: %s", strerror(errno));
}

static bool read_more(LineReader *file, Error *error)
{
    bytes_consume(&file->text, file->taken);
    file->taken = 0;
    array_reserve(&file->raw, READ_BYTES);
    uint8_t *end = file->raw.items + file->raw.count;
    ssize_t size = read(file->descriptor, end, READ_BYTES);
    if (size < 0)
        return errno == EINTR || error_input(error, "cannot be read: %s", strerror(errno));
    sha256_add(&file->digest, (Span){end, (size_t)size});
    file->raw.count += (size_t)size;
    file->offset += size;
    file->has_ended = size == 0;
    Span rest = bytes_span(&file->raw);
    bool ok = text_decode(&file->encoding, &rest, file->has_ended, &file->text, error);
    bytes_consume(&file->raw, file->raw.count - rest.size);
    return ok;
}

// Returns false if the line's end has not been read yet.
static bool take_line(LineReader *file, Span *line)
{
    const uint8_t *text = file->text.items;
    size_t end = file->taken, count = file->text.count;
    while (end < count && text[end] != '\n' && text[end] != '\r')
        end++;
    // One byte more, in case a CR is the first half of a CRLF.
    if (file->taken == count || (end + 1 >= count && !file->has_ended))
        return false;
    *line = (Span){text + file->taken, end - file->taken};
    bool is_crlf = end + 1 < count && text[end] == '\r' && text[end + 1] == '\n';
    file->taken = MIN(end + 1 + is_crlf, count);
    return true;
}

static bool is_blank(Span line)
{
    for (size_t i = 0; i < line.size; i++)
        if (line.data[i] != ' ' && line.data[i] != '\t')
            return false;
    return true;
}

static bool next_raw_line(LineReader *file, Span *line, Error *error)
{
    file->line_number++;
    while (!take_line(file, line)) {
        *line = (Span){NULL, file->text.count - file->taken};
        if (line->size > file->line_max_bytes)
            break;
        if (file->has_ended || !read_more(file, error))
            return false;
    }
    return line->size <= file->line_max_bytes ||
           error_input(error, "the line is longer than %zu bytes", file->line_max_bytes);
}

bool line_reader_next_line(LineReader *file, Span *line, Error *error)
{
    error->kind = ERROR_NONE;
    do {
        if (!next_raw_line(file, line, error))
            return false;
        // On any line, because files get joined.
        if (line->size >= 3 && memcmp(line->data, UTF8_BYTE_ORDER_MARK, 3) == 0)
            *line = (Span){line->data + 3, line->size - 3};
    } while (is_blank(*line));
    bool has_ending = line->data + line->size < file->text.items + file->text.count;
    file->plain.bytes += (int64_t)line->size + has_ending;
    file->plain.lines += has_ending;
    return true;
}
