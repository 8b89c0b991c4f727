#include "common/base/line_reader.h"

#include <errno.h>
#include <unistd.h>

#define READ_BYTES 65536
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

LineReader line_reader_from(int descriptor)
{
    return (LineReader){.digest = sha256_start(), .descriptor = descriptor};
}

void line_reader_close(LineReader *file)
{
    if (file->is_utf16)
        iconv_close(file->converter);
    close(file->descriptor);
    array_free(&file->raw);
    array_free(&file->text);
}

// Our formats begin with an ASCII character, so without a mark the zero beside it gives UTF-16
// away.
static const char *utf16_order_of(const uint8_t start[2])
{
    if ((start[0] == 0xff && start[1] == 0xfe) || (start[0] != 0 && start[1] == 0))
        return "UTF-16LE";
    if ((start[0] == 0xfe && start[1] == 0xff) || (start[0] == 0 && start[1] != 0))
        return "UTF-16BE";
    return NULL;
}

static bool choose_encoding(LineReader *file, Error *error)
{
    file->has_begun = true;
    const char *order = file->raw.count >= 2 ? utf16_order_of(file->raw.items) : NULL;
    if (!order)
        return true;
    file->converter = iconv_open("UTF-8", order);
    file->is_utf16 = (intptr_t)file->converter != -1;
    return file->is_utf16 || error_input(error, "the file is UTF-16. Save it as UTF-8");
}

// Moves what it can of `raw` to `text`. Half a character waits for its other half.
static bool convert(LineReader *file, Error *error)
{
    size_t left = 0;
    bool ok = true;
    if (file->is_utf16) {
        left = file->raw.count;
        size_t room = 2 * left + 1;
        array_reserve(&file->text, room);
        char *from = (char *)file->raw.items, *to = (char *)file->text.items + file->text.count;
        ok = iconv(file->converter, &from, &left, &to, &room) != (size_t)-1 ||
             (errno == EINVAL && !file->has_ended);
        file->text.count = (size_t)((uint8_t *)to - file->text.items);
    } else {
        bytes_append(&file->text, file->raw.items, file->raw.count);
    }
    bytes_consume(&file->raw, file->raw.count - left);
    return ok || error_input(error, "the file begins as UTF-16, but is not. Save it as UTF-8");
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
    file->has_ended = size == 0;
    if (!file->has_begun && file->raw.count < 2 && !file->has_ended)
        return true;
    return (file->has_begun || choose_encoding(file, error)) && convert(file, error);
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
        if (line->size > TEXT_LINE_MAX_BYTES)
            break;
        if (file->has_ended || !read_more(file, error))
            return false;
    }
    return line->size <= TEXT_LINE_MAX_BYTES ||
           error_input(error, "the line is longer than %d bytes", TEXT_LINE_MAX_BYTES);
}

bool line_reader_next_line(LineReader *file, Span *line, Error *error)
{
    error->kind = ERROR_NONE;
    do {
        if (!next_raw_line(file, line, error))
            return false;
        // On any line, because files get joined.
        if (line->size >= 3 && memcmp(line->data, BYTE_ORDER_MARK, 3) == 0)
            *line = (Span){line->data + 3, line->size - 3};
    } while (is_blank(*line));
    bool has_ending = line->data + line->size < file->text.items + file->text.count;
    file->plain.bytes += (int64_t)line->size + has_ending;
    file->plain.lines += has_ending;
    return true;
}
