#include "tests/fuzz/support/fuzz.h"

bool fuzz_verdict(bool accepted, const Error *error)
{
    fuzz_require(accepted || (error->kind != ERROR_NONE && error->message[0]));
    return accepted;
}

// How many bytes come before the word, or all of them.
static size_t length_before(Span text, const char *word)
{
    const uint8_t *found = text.size ? memmem(text.data, text.size, word, strlen(word)) : NULL;
    return found ? (size_t)(found - text.data) : text.size;
}

static void skip(Span *text, size_t size)
{
    size = MIN(size, text->size);
    *text = (Span){text->data + size, text->size - size};
}

bool fuzz_next_part(Span *input, Span *part)
{
    static uint8_t *copy;
    if (input->size == 0)
        return false;
    size_t size = length_before(*input, FUZZ_MARK);
    free(copy);
    copy = memory_copy(input->data, MAX(size, 1));
    *part = (Span){copy, size};
    skip(input, size + strlen(FUZZ_MARK));
    return true;
}

Bytes fuzz_replace(Span text, const char *from, Span to)
{
    Bytes result = {0};
    while (text.size > 0) {
        size_t size = length_before(text, from);
        bytes_append(&result, text.data, size);
        if (size < text.size)
            bytes_append(&result, to.data, to.size);
        skip(&text, size + strlen(from));
    }
    return result;
}

void fuzz_write(const char *path, Span bytes)
{
    fuzz_require(file_write(path, bytes));
}
