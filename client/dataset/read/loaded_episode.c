#include "client/dataset/read/loaded_episode.h"

#include <errno.h>
#include <unistd.h>

#include "common/base/text.h"

void loaded_episode_free(LoadedEpisode *loaded)
{
    episode_free(&loaded->episode);
    findings_free(&loaded->findings);
    frame_set_free(&loaded->counts.image_frames);
    frame_set_free(&loaded->checked.chunks);
    array_free(&loaded->lines.runs);
    memset(loaded, 0, sizeof *loaded);
}

bool loaded_episode_is_valid(const LoadedEpisode *loaded, ErrorKind kind, Error *error)
{
    const Finding *first = findings_first_error(&loaded->findings);
    if (!first)
        return true;
    char description[ERROR_MESSAGE_MAX];
    finding_describe(first, description, sizeof description);
    const char *repair = first->fault.repair;
    bool is_named = strstr(description, loaded->name);
    error_set(error, kind, "%s%s%s%s%s", is_named ? "" : loaded->name, is_named ? "" : ": ",
              description, repair ? ". Repair it with: " : "", repair ? repair : "");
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

static bool resolve(const char *path, const char *name, Path *file, Error *error)
{
    Path folder;
    if (!realpath(path, folder.text) || !realpath(path_join(path, name).text, file->text))
        return explain_errno(error);
    size_t length = strlen(folder.text);
    return (strncmp(file->text, folder.text, length) == 0 && file->text[length] == '/') ||
           error_input(error, "leads outside the episode's folder, so it is not read");
}

int episode_folder_open_file(const char *folder, const char *name, size_t *size, Error *error)
{
    Path file;
    if (!resolve(folder, name, &file, error))
        return -1;
    int descriptor = file_open_regular(file.text, size);
    if (descriptor < 0)
        explain_errno(error);
    return descriptor;
}

int loaded_episode_open_file(const LoadedEpisode *loaded, const char *name, size_t *size,
                             Error *error)
{
    return episode_folder_open_file(loaded->folder.text, name, size, error);
}

bool loaded_episode_find_file(const LoadedEpisode *loaded, const char *name, Path *file,
                              Error *error)
{
    return resolve(loaded->folder.text, name, file, error);
}

bool loaded_episode_load_file(const LoadedEpisode *loaded, const char *name, size_t max_bytes,
                              Bytes *bytes, Error *error)
{
    Path file;
    return resolve(loaded->folder.text, name, &file, error) &&
           (file_read(file.text, max_bytes, bytes) || explain_errno(error));
}
