// Reads the text files in which people write settings. It does no I/O.
//
//     # A comment.
//     seeds = 1-10        # Another, after a space.
//     tag = "kept # as it is"
//     instructions = """
//     Any number of lines.
//     """
//
// The text is UTF-8, or UTF-16 with a byte-order mark, and its lines end in LF, CRLF or CR. A key
// may be in any case, and '-', ' ' and '_' are alike in it. There are no escapes.
#pragma once

#include "common/base/array.h"
#include "common/base/error.h"

#define CONFIG_PARSER_MAX_BYTES (256 * 1024)

// A table of these ends with a zeroed one.
typedef struct ConfigRule {
    const char *key; // as messages spell it
    bool may_repeat;
} ConfigRule;

typedef struct ConfigEntry {
    const char *key; // the rule's
    char *value;     // printable UTF-8, with '\n' between a block's lines; it may be empty
    int32_t line;    // from 1
    bool was_cut;    // a comment followed a value that has no quotes
} ConfigEntry;

typedef struct ConfigParser {
    const char *name;           // borrowed
    Array(ConfigEntry) entries; // in the file's order
} ConfigParser;

// Fails as "name:line: what is wrong", also for a key that is unknown or repeated. Free the file in
// any case.
bool config_parser_parse(ConfigParser *file, const char *name, Span text, const ConfigRule *rules,
                         Error *error);
void config_parser_free(ConfigParser *file);

// The first entry with the key, or NULL.
const ConfigEntry *config_parser_find(const ConfigParser *file, const char *key);

// Puts "name:line: " before the error's message, and is false.
bool config_parser_add_location(const ConfigParser *file, const ConfigEntry *entry, Error *error);

// Each reads an entry's value, or fails with a message for config_parser_add_location.
bool config_entry_integer(const ConfigEntry *entry, int64_t min, int64_t max, int64_t *value,
                          Error *error);
// yes, true, on or 1; no, false, off or 0.
bool config_entry_flag(const ConfigEntry *entry, bool *value, Error *error);
// An index into `choices`, which is NULL-terminated. Case does not matter.
bool config_entry_choice(const ConfigEntry *entry, const char *const *choices, int *value,
                         Error *error);
