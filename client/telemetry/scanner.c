#include "client/telemetry/scanner.h"

#include <inttypes.h>

#include "common/base/text.h"

#define BUFFER_BYTES (8 * SCANNER_WINDOW_BYTES)
#define CHARACTER_MAX_BYTES 4
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define DECODING (JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL)

static size_t bytes_left(const Scanner *scanner)
{
    return scanner->text.count - scanner->taken;
}

// Afterwards more than a window's worth is left, unless the text ends sooner.
static bool slide(Scanner *scanner, Error *error)
{
    if (scanner->has_ended || bytes_left(scanner) > SCANNER_WINDOW_BYTES)
        return true;
    bytes_consume(&scanner->text, scanner->taken);
    scanner->offset += (int64_t)scanner->taken;
    scanner->taken = 0;
    bool ok = unpacker_fill(scanner->unpacker, &scanner->text, BUFFER_BYTES, error);
    scanner->has_ended = scanner->text.count < BUFFER_BYTES;
    return ok;
}

bool scanner_refuse(const Scanner *scanner, const char *fault, Error *error)
{
    return error_input(error, "byte %" PRId64 "%s: %s", scanner->offset + (int64_t)scanner->taken,
                       scanner->unpacker->is_gzip ? " of the unpacked text" : "",
                       bytes_left(scanner) > 0 ? fault
                                               : "the file is cut short. Download it again");
}

bool scanner_begin(Scanner *scanner, Error *error)
{
    if (!slide(scanner, error))
        return false;
    const uint8_t *start = scanner->text.items;
    if (bytes_left(scanner) < 4)
        return true;
    if (memcmp(start, BYTE_ORDER_MARK, 3) == 0)
        scanner->taken = 3;
    // With or without a mark, a zero stands beside the bracket.
    return !(memchr(start, 0, 4) && memchr(start, '[', 4)) ||
           scanner_refuse(scanner, "the text is UTF-16. Save it as UTF-8", error);
}

bool scanner_peek(Scanner *scanner, int *next, Error *error)
{
    for (; slide(scanner, error); scanner->taken++) {
        *next = bytes_left(scanner) > 0 ? scanner->text.items[scanner->taken] : SCANNER_END;
        if (*next != ' ' && *next != '\t' && *next != '\n' && *next != '\r')
            return true;
    }
    return false;
}

bool scanner_expect(Scanner *scanner, char mark, const char *expected, Error *error)
{
    int next;
    if (!scanner_peek(scanner, &next, error))
        return false;
    if (next != mark) {
        char fault[128];
        TEXT_FORMAT(fault, "expected %s", expected);
        return scanner_refuse(scanner, fault, error);
    }
    scanner->taken++;
    return true;
}

static bool refuse_as_jansson(Scanner *scanner, const json_error_t *fault, Error *error)
{
    const char *cause = "this is not valid JSON. Download the file again";
    if (json_error_code(fault) == json_error_invalid_utf8)
        cause = "the text is not UTF-8. Download the file again";
    else if (json_error_code(fault) == json_error_numeric_overflow)
        cause = "a number is too large";
    else if (json_error_code(fault) == json_error_stack_overflow)
        cause = "the values are nested too deeply";
    scanner->taken += (size_t)fault->position;
    return scanner_refuse(scanner, cause, error);
}

bool scanner_take_value(Scanner *scanner, json_t **value, Error *error)
{
    *value = NULL;
    if (!slide(scanner, error))
        return false;
    const char *start = (const char *)scanner->text.items + scanner->taken;
    size_t size = MIN(bytes_left(scanner), SCANNER_WINDOW_BYTES);
    json_error_t fault;
    *value = json_loadb(start, size, DECODING, &fault);
    if (!*value && json_error_code(&fault) == json_error_numeric_overflow)
        *value = json_loadb(start, size, DECODING | JSON_DECODE_INT_AS_REAL, &fault);
    if (*value) {
        scanner->taken += (size_t)fault.position;
        return true;
    }
    bool met_edge = (size_t)fault.position + CHARACTER_MAX_BYTES > size;
    return (met_edge && size < bytes_left(scanner)) || refuse_as_jansson(scanner, &fault, error);
}

bool scanner_skip_string(Scanner *scanner, Error *error)
{
    if (!scanner_expect(scanner, '"', "a JSON value", error))
        return false;
    for (bool is_escaped = false; slide(scanner, error);) {
        if (bytes_left(scanner) == 0 || scanner->text.items[scanner->taken] < ' ')
            return scanner_refuse(scanner, "a string holds a control character", error);
        uint8_t byte = scanner->text.items[scanner->taken++];
        if (byte == '"' && !is_escaped)
            return true;
        is_escaped = byte == '\\' && !is_escaped;
    }
    return false;
}
