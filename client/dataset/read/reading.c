// What can be done with an episode that has been read. It is declared in source.h.
#include <errno.h>
#include <unistd.h>

#include "client/dataset/read/source.h"
#include "common/base/text.h"

void reading_free(Reading *reading)
{
    episode_free(&reading->episode);
    findings_free(&reading->findings);
    array_free(&reading->lines);
    memset(reading, 0, sizeof *reading);
}

bool reading_is_valid(const Reading *reading, ErrorKind kind, Error *error)
{
    const Finding *first = findings_first_error(&reading->findings);
    if (!first)
        return true;
    char description[ERROR_MESSAGE_MAX];
    finding_describe(first, description, sizeof description);
    const char *mend = first->fault.mend;
    bool is_named = strstr(description, reading->name);
    error_set(error, kind, "%s%s%s%s%s", is_named ? "" : reading->name, is_named ? "" : ": ",
              description, mend ? ". Mend it with: " : "", mend ? mend : "");
    text_make_printable(error->message);
    return false;
}

static bool explain_errno(Error *error)
{
    if (errno == ENOENT || errno == ENOTDIR)
        return error_input(error, "is missing");
    if (errno == EISDIR || errno == EINVAL)
        return error_input(error, "is not a regular file");
    if (errno == EFBIG)
        return error_input(error, "is far too large");
    return error_input(error, "cannot be read: %s", strerror(errno));
}

static bool resolve(const Reading *reading, const char *name, Path *file, Error *error)
{
    Path folder;
    if (!realpath(reading->folder.text, folder.text) ||
        !realpath(path_join(reading->folder.text, name).text, file->text))
        return explain_errno(error);
    size_t length = strlen(folder.text);
    return (strncmp(file->text, folder.text, length) == 0 && file->text[length] == '/') ||
           error_input(error, "leads outside the episode's folder, so it is not read");
}

int reading_open_file(const Reading *reading, const char *name, size_t *size, Error *error)
{
    Path file;
    if (!resolve(reading, name, &file, error))
        return -1;
    int descriptor = file_open_regular(file.text, size);
    if (descriptor < 0)
        explain_errno(error);
    return descriptor;
}

bool reading_load_file(const Reading *reading, const char *name, size_t max_bytes, Bytes *bytes,
                       Error *error)
{
    Path file;
    return resolve(reading, name, &file, error) &&
           (file_read(file.text, max_bytes, bytes) || explain_errno(error));
}
