#include "common/asset/obj_lexer.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

static bool is_space(char letter)
{
    return letter == ' ' || letter == '\t';
}

// A comment may follow a word directly, but 1.#QNAN is how Windows writes NaN.
static bool ends_word(const char *word, const char *at)
{
    return *at == '\0' || is_space(*at) || (*at == '#' && (at == word || at[-1] != '.'));
}

static char *skip_spaces(char *text)
{
    while (is_space(*text))
        text++;
    return text;
}

bool obj_lexer_open(ObjLexer *reader, ConfinedDir *folder, const char *path, Error *error)
{
    int descriptor = confined_dir_open_file(folder, path, OBJ_LEXER_FILE_MAX_BYTES, error);
    if (descriptor >= 0)
        *reader = (ObjLexer){.path = path, .file = line_reader_from(descriptor)};
    return descriptor >= 0;
}

void obj_lexer_close(ObjLexer *reader)
{
    line_reader_close(&reader->file);
    array_free(&reader->statement);
}

bool obj_lexer_error(const ObjLexer *reader, Error *error, const char *format, ...)
{
    char message[ERROR_MESSAGE_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return error_input(error, "%s:%d: %s", reader->path, reader->line, message);
}

void obj_lexer_warn_once(const ObjLexer *reader, ImportNotes *notes, uint32_t *given, int kind,
                         const char *format, ...)
{
    if (*given >> kind & 1)
        return;
    *given |= 1U << kind;
    char message[ERROR_MESSAGE_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    import_warn(notes, "%s:%d: %s", reader->path, reader->line, message);
}

// Returns whether the statement goes on in the next line. A comment does not, though it may well
// end in a backslash, as the path of a folder does.
static bool append_line(Bytes *statement, Span line)
{
    while (line.size > 0 && is_space((char)line.data[line.size - 1]))
        line.size--;
    bytes_append(statement, line.data, line.size);
    if (line.size == 0 || line.data[line.size - 1] != '\\' || memchr(line.data, '#', line.size))
        return false;
    statement->items[statement->count - 1] = ' ';
    return true;
}

static bool read_statement(ObjLexer *reader, Error *error)
{
    Bytes *statement = &reader->statement;
    statement->count = 0;
    Span line;
    for (bool goes_on = true; goes_on && line_reader_next_line(&reader->file, &line, error);) {
        if (statement->count == 0)
            reader->line = reader->file.line_number;
        goes_on = append_line(statement, line);
        if (statement->count > TEXT_LINE_MAX_BYTES)
            return obj_lexer_error(reader, error, "the statement is longer than %d bytes",
                                   TEXT_LINE_MAX_BYTES);
    }
    if (error->kind != ERROR_NONE) {
        reader->line = reader->file.line_number;
        return obj_lexer_error(reader, error, "%s", error->message);
    }
    array_push(statement, '\0');
    return statement->count > 1;
}

bool obj_lexer_next(ObjLexer *reader, Error *error)
{
    bool is_first = !reader->keyword;
    do {
        if (!read_statement(reader, error))
            return false;
        reader->rest = skip_spaces((char *)reader->statement.items);
        if (is_first && reader->rest[0] == '#')
            reader->is_from_blender |=
                strncasecmp(skip_spaces(reader->rest + 1), "Blender", 7) == 0;
    } while (!(reader->keyword = obj_lexer_word(reader)));
    return true;
}

bool obj_lexer_is(const ObjLexer *reader, const char *keyword)
{
    return strcasecmp(reader->keyword, keyword) == 0;
}

char *obj_lexer_word(ObjLexer *reader)
{
    char *word = reader->rest, *end = word;
    while (!ends_word(word, end))
        end++;
    if (end == word)
        return NULL;
    reader->rest = skip_spaces(end);
    *end = '\0';
    return word;
}

bool obj_lexer_number(ObjLexer *reader, double *value)
{
    char *end;
    double number = strtod(reader->rest, &end);
    if (end == reader->rest || !ends_word(reader->rest, end) || !isfinite(number))
        return false;
    *value = number;
    reader->rest = skip_spaces(end);
    return true;
}

int obj_lexer_numbers(ObjLexer *reader, double numbers[3])
{
    int count = 0;
    while (count < 3 && obj_lexer_number(reader, &numbers[count]))
        count++;
    return count;
}

// 3ds Max calls its materials "Material #25".
static bool starts_comment(const char *text)
{
    return is_space(text[0]) && text[1] == '#' && (text[2] < '0' || text[2] > '9');
}

char *obj_lexer_name(ObjLexer *reader)
{
    char *name = reader->rest, *end = name;
    while (*end && !starts_comment(end))
        end++;
    while (end > name && is_space(end[-1]))
        end--;
    if (end - name >= 2 && name[0] == '"' && end[-1] == '"' &&
        !memchr(name + 1, '"', (size_t)(end - name - 2))) {
        name++;
        end--;
    }
    *end = '\0';
    reader->rest = end;
    return name;
}
