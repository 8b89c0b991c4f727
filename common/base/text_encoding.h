// Turns the bytes of a user's text file into UTF-8.
#pragma once

#include "common/base/array.h"
#include "common/base/error.h"

#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef enum TextEncoding {
    ENCODING_UNKNOWN, // the start of the file is still to come
    ENCODING_UTF8,
    ENCODING_UTF16LE,
    ENCODING_UTF16BE,
} TextEncoding;

// Appends `bytes` to `text` as UTF-8. A file is UTF-16 only if its byte-order mark says so, and the
// mark is converted with the rest. Other bytes are copied unchecked. A file may come in pieces,
// with the same `encoding`: half a character is then left in `bytes`, for the next call. The error
// does not name the file.
bool text_decode(TextEncoding *encoding, Span *bytes, bool is_last, Bytes *text, Error *error);

// How many of the file's bytes gave that text.
size_t text_encoded_size(TextEncoding encoding, Span text);
