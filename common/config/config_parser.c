#include "common/config/config_parser.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/base/text_encoding.h"

#define NO_BREAK_SPACE "\xc2\xa0"
#define BLOCK_QUOTES "\"\"\""

typedef struct Lines {
    char *next, *end;
    int32_t number; // of the latest
} Lines;

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && text_equal(text + strlen(text) - strlen(end), end);
}

static char *trim(char *text)
{
    for (size_t length = strlen(text); length > 0 && text[length - 1] == ' ';)
        text[--length] = '\0';
    return text + strspn(text, " ");
}

// Lines

// Terminates the next line in place, with a plain space for each tab and no-break space.
static bool next_line(Lines *lines, char **line, Error *error)
{
    char *from = lines->next, *to = from;
    *line = from;
    lines->number++;
    while (from < lines->end && *from != '\n' && *from != '\r') {
        if (starts_with(from, UTF8_BYTE_ORDER_MARK)) {
            from += strlen(UTF8_BYTE_ORDER_MARK);
        } else if (*from == '\t' || starts_with(from, NO_BREAK_SPACE)) {
            from += *from == '\t' ? 1 : strlen(NO_BREAK_SPACE);
            *to++ = ' ';
        } else {
            *to++ = *from++;
        }
    }
    lines->next = from + (from < lines->end) + starts_with(from, "\r\n");
    *to = '\0';
    return text_is_printable(*line, (size_t)(to - *line)) ||
           error_input(error, "this line is not UTF-8, or has a control character. Save the file "
                              "as plain UTF-8 text");
}

// Values

// `line` is what follows the opening quotes. A failure to close is the opening line's.
static bool read_block(Lines *lines, char *line, ConfigEntry *entry, Error *error)
{
    Bytes text = {0};
    bool ok = true;
    for (bool is_closed = false; ok && !is_closed;) {
        trim(line);
        is_closed = ends_with(line, BLOCK_QUOTES);
        if (is_closed)
            line[strlen(line) - strlen(BLOCK_QUOTES)] = '\0';
        if (text.count > 0 || *line)
            bytes_format(&text, "%s\n", line);
        if (strstr(line, BLOCK_QUOTES) || (is_closed && ends_with(trim(line), "=")) ||
            (!is_closed && lines->next == lines->end)) {
            lines->number = entry->line;
            ok = error_input(error, "the text of %s is never closed. End it with a line of %s",
                             entry->key, BLOCK_QUOTES);
        } else if (!is_closed) {
            ok = next_line(lines, &line, error);
        }
    }
    while (text.count > 0 && isspace(text.items[text.count - 1]))
        text.count--;
    array_push(&text, '\0');
    entry->value = (char *)text.items;
    return ok;
}

// Returns what is between a pair of quotes that only a comment follows, or NULL.
static char *unquote(char *text)
{
    static const char *const PAIRS[][2] = {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}};
    for (size_t i = 0; i < COUNT_OF(PAIRS); i++) {
        if (!starts_with(text, PAIRS[i][0]))
            continue;
        char *start = text + strlen(PAIRS[i][0]);
        for (char *end = start; (end = strstr(end, PAIRS[i][1])); end++) {
            const char *rest = end + strlen(PAIRS[i][1]);
            rest += strspn(rest, " ");
            if (*rest == '\0' || *rest == '#') {
                *end = '\0';
                return start;
            }
        }
    }
    return NULL;
}

static bool read_value(Lines *lines, char *after_sign, ConfigEntry *entry, Error *error)
{
    char *text = trim(after_sign);
    if (starts_with(text, BLOCK_QUOTES))
        return read_block(lines, text + strlen(BLOCK_QUOTES), entry, error);
    char *quoted = unquote(text), *comment = quoted ? NULL : strstr(after_sign, " #");
    if (comment)
        *comment = '\0';
    entry->was_cut = comment != NULL;
    entry->value = text_duplicate(quoted ? quoted : trim(after_sign));
    return true;
}

// Entries

static int plain_letter(char letter)
{
    return letter == '-' || letter == ' ' ? '_' : tolower((unsigned char)letter);
}

static bool is_same_key(const char *key, const char *other)
{
    while (*key && plain_letter(*key) == plain_letter(*other))
        key++, other++;
    return !*key && !*other;
}

static const ConfigRule *find_rule(const ConfigRule *rules, const char *key, Error *error)
{
    for (const ConfigRule *rule = rules; rule->key; rule++)
        if (is_same_key(rule->key, key))
            return rule;
    Array(const char *) keys = {0};
    for (const ConfigRule *rule = rules; rule->key; rule++)
        array_push(&keys, rule->key);
    array_push(&keys, NULL);
    char choices[360], shown[48];
    text_alternatives(choices, sizeof choices, keys.items);
    array_free(&keys);
    TEXT_COPY(shown, key);
    error_set(error, ERROR_INPUT, "there is no setting '%s'. Use %s", shown, choices);
    return NULL;
}

static bool read_entry(ConfigParser *file, Lines *lines, const ConfigRule *rules, Error *error)
{
    char *line;
    if (!next_line(lines, &line, error))
        return false;
    line = trim(line);
    if (*line == '\0' || *line == '#')
        return true;
    char *sign = strchr(line, '=');
    if (!sign || sign == line)
        return error_input(error,
                           "this line is not KEY = VALUE. A comment begins with #, and a text of "
                           "several lines goes between %s and %s",
                           BLOCK_QUOTES, BLOCK_QUOTES);
    *sign = '\0';
    const ConfigRule *rule = find_rule(rules, trim(line), error);
    if (!rule)
        return false;
    const ConfigEntry *earlier = rule->may_repeat ? NULL : config_parser_find(file, rule->key);
    if (earlier)
        return error_input(error, "%s is already set on line %d. Remove one of the two", rule->key,
                           earlier->line);
    array_push(&file->entries, (ConfigEntry){rule->key, .line = lines->number});
    return read_value(lines, sign + 1, &file->entries.items[file->entries.count - 1], error);
}

bool config_parser_parse(ConfigParser *file, const char *name, Span text, const ConfigRule *rules,
                         Error *error)
{
    *file = (ConfigParser){name};
    if (text.size > CONFIG_PARSER_MAX_BYTES)
        return error_input(error,
                           "%s is too large for a file of settings, which has at most %d KiB", name,
                           CONFIG_PARSER_MAX_BYTES / 1024);
    Bytes decoded = {0};
    Error cause;
    bool ok = text_decode(&(TextEncoding){ENCODING_UNKNOWN}, &text, true, &decoded, &cause) ||
              error_input(error, "%s: %s", name, cause.message);
    array_push(&decoded, '\0');
    Lines lines = {(char *)decoded.items, (char *)decoded.items + decoded.count - 1};
    while (ok && lines.next < lines.end)
        ok = read_entry(file, &lines, rules, error) ||
             config_parser_add_location(file, &(ConfigEntry){.line = lines.number}, error);
    array_free(&decoded);
    return ok;
}

void config_parser_free(ConfigParser *file)
{
    array_for_each (entry, &file->entries)
        free(entry->value);
    array_free(&file->entries);
}

const ConfigEntry *config_parser_find(const ConfigParser *file, const char *key)
{
    array_for_each (entry, &file->entries)
        if (text_equal(entry->key, key))
            return entry;
    return NULL;
}

bool config_parser_add_location(const ConfigParser *file, const ConfigEntry *entry, Error *error)
{
    return error_input(error, "%s:%d: %s", file->name, entry->line, error->message);
}

bool config_entry_integer(const ConfigEntry *entry, int64_t min, int64_t max, int64_t *value,
                          Error *error)
{
    return (text_to_int(entry->value, value) && *value >= min && *value <= max) ||
           error_input(error, "%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                       entry->key, min, max, entry->value);
}

bool config_entry_choice(const ConfigEntry *entry, const char *const *choices, int *value,
                         Error *error)
{
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(choices[i], entry->value) == 0) {
            *value = i;
            return true;
        }
    }
    char names[256];
    text_alternatives(names, sizeof names, choices);
    return error_input(error, "%s takes %s, not '%s'", entry->key, names, entry->value);
}

bool config_entry_flag(const ConfigEntry *entry, bool *value, Error *error)
{
    static const char *const NAMES[] = {"no", "yes", "false", "true", "off", "on", "0", "1", NULL};
    int index = 0;
    if (!config_entry_choice(entry, NAMES, &index, error))
        return error_input(error, "%s takes yes or no, not '%s'", entry->key, entry->value);
    *value = index % 2;
    return true;
}
