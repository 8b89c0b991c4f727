#include "common/base/text_encoding.h"

#include <errno.h>
#include <iconv.h>

static bool convert(const char *encoding, Span *bytes, bool is_last, Bytes *text)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        if (errno == ENOMEM)
            memory_note_shortage();
        return false;
    }
    size_t room = 2 * bytes->size + 1;
    array_reserve(text, room);
    char *from = (char *)bytes->data, *to = (char *)text->items + text->count;
    bool ok = iconv(converter, &from, &bytes->size, &to, &room) != (size_t)-1 ||
              (errno == EINVAL && !is_last);
    iconv_close(converter);
    bytes->data = (const uint8_t *)from;
    text->count = (size_t)((uint8_t *)to - text->items);
    return ok;
}

bool text_decode(TextEncoding *encoding, Span *bytes, bool is_last, Bytes *text, Error *error)
{
    if (*encoding == ENCODING_UNKNOWN && bytes->size >= 2) {
        // The byte-order mark of UTF-32LE begins with that of UTF-16LE.
        bool is_utf32 = bytes->size >= 4 && memcmp(bytes->data, "\xff\xfe\0\0", 4) == 0;
        if (is_utf32 || memchr(bytes->data, 0, 2))
            return error_input(error, "the file is neither UTF-8 nor UTF-16 with a byte-order "
                                      "mark. Save it as UTF-8");
        *encoding = memcmp(bytes->data, "\xff\xfe", 2) == 0   ? ENCODING_UTF16LE
                    : memcmp(bytes->data, "\xfe\xff", 2) == 0 ? ENCODING_UTF16BE
                                                              : ENCODING_UTF8;
    }
    if (*encoding == ENCODING_UTF16LE || *encoding == ENCODING_UTF16BE)
        return convert(*encoding == ENCODING_UTF16LE ? "UTF-16LE" : "UTF-16BE", bytes, is_last,
                       text) ||
               error_input(error, "the file begins as UTF-16, but is not. Save it as UTF-8");
    if (*encoding == ENCODING_UTF8 || is_last) {
        bytes_append(text, bytes->data, bytes->size);
        *bytes = (Span){0};
    }
    return true;
}

size_t text_encoded_size(TextEncoding encoding, Span text)
{
    if (encoding != ENCODING_UTF16LE && encoding != ENCODING_UTF16BE)
        return text.size;
    // A code unit for each character's first byte, and a surrogate pair if it has four bytes.
    size_t units = 0;
    for (size_t i = 0; i < text.size; i++)
        units += (size_t)((text.data[i] & 0xc0) != 0x80) + (text.data[i] >= 0xf0);
    return 2 * units;
}
