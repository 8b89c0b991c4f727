#include "common/importer/parent.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/hash.h"
#include "common/base/map.h"
#include "common/base/text.h"

static const ImporterLink PARENT = {STDIN_FILENO, INT64_MAX};

static uint32_t receive(Bytes *body)
{
    uint32_t kind;
    if (!importer_receive(PARENT, IMPORTER_FILE_MAX_BYTES, &kind, body))
        _exit(ERROR_FAILED);
    return kind;
}

static bool receive_file(ReceivedFile *file, Error *error)
{
    *file = (ReceivedFile){0};
    if (receive(&file->content) == IMPORTER_FAILURE) {
        error_set(error, ERROR_INPUT, "%s", (const char *)file->content.items);
        array_free(&file->content);
        return false;
    }
    TEXT_COPY(file->path.text, (const char *)file->content.items);
    receive(&file->content);
    return true;
}

ReceivedFile parent_receive_model(void)
{
    ReceivedFile file;
    receive_file(&file, &(Error){0});
    return file;
}

void parent_send(ImporterMessageKind kind, Span body)
{
    if (!importer_send(PARENT, kind, body))
        _exit(ERROR_FAILED);
}

static void send_text(ImporterMessageKind kind, const char *text)
{
    parent_send(kind, (Span){(const uint8_t *)text, strlen(text)});
}

bool parent_read_file(const char *name, ReceivedFile *file, Error *error)
{
    send_text(IMPORTER_READ, name);
    return receive_file(file, error);
}

void parent_warn(const char *format, ...)
{
    static Map sent;
    char text[ERROR_MESSAGE_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    uint64_t hash = hash_bytes(text, strlen(text), 0);
    if (!map_get(&sent, hash))
        send_text(IMPORTER_WARNING, text);
    map_put(&sent, hash, &sent);
}

void parent_fail(const char *message)
{
    send_text(IMPORTER_FAILURE, message);
    _exit(ERROR_INPUT);
}
