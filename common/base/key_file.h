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

#define KEY_FILE_MAX_BYTES (256 * 1024)

// A table of these ends with a zeroed one.
typedef struct KeyRule {
    const char *key; // as messages spell it
    bool may_repeat;
} KeyRule;

typedef struct KeyEntry {
    const char *key; // the rule's
    char *value;     // printable UTF-8, with '\n' between a block's lines; it may be empty
    int32_t line;    // from 1
    bool was_cut;    // a comment followed a value that has no quotes
} KeyEntry;

typedef struct KeyFile {
    const char *name;        // borrowed
    Array(KeyEntry) entries; // in the file's order
} KeyFile;

// Fails as "name:line: what is wrong", also for a key that is unknown or repeated. Free the file in
// any case.
bool key_file_parse(KeyFile *file, const char *name, Span text, const KeyRule *rules, Error *error);
void key_file_free(KeyFile *file);

// The first entry with the key, or NULL.
const KeyEntry *key_file_find(const KeyFile *file, const char *key);

// Puts "name:line: " before the error's message, and is false.
bool key_file_blame(const KeyFile *file, const KeyEntry *entry, Error *error);

// Each reads an entry's value, or fails with a message for key_file_blame.
bool key_entry_integer(const KeyEntry *entry, int64_t min, int64_t max, int64_t *value,
                       Error *error);
// yes, true, on or 1; no, false, off or 0.
bool key_entry_flag(const KeyEntry *entry, bool *value, Error *error);
// An index into `choices`, which is NULL-terminated. Case does not matter.
bool key_entry_choice(const KeyEntry *entry, const char *const *choices, int *value, Error *error);
