#include "client/work/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "client/work/interrupt.h"
#include "common/base/hash.h"
#include "common/base/map.h"
#include "common/base/text.h"

#define MARKER_MAX_BYTES (64 * 1024 * 1024)

bool output_failed(const Output *output, Error *error)
{
    return error_failed(error, "cannot write %s: %s", output->shown, strerror(errno));
}

// Whose folder it is

typedef struct Inventory {
    Bytes marker; // the kind, then each file, on a line of its own
    Map names;    // by their hashes
    Path stranger;
} Inventory;

static void read_inventory(const Output *output, Inventory *inventory)
{
    Path path = path_join(output->place.text, OUTPUT_MARKER);
    if (!file_read(path.text, MARKER_MAX_BYTES, &inventory->marker))
        return;
    array_push(&inventory->marker, '\0');
    char *rest = (char *)inventory->marker.items;
    if (!text_equal(strsep(&rest, "\n"), output->kind))
        return;
    map_put(&inventory->names, hash_bytes(OUTPUT_MARKER, strlen(OUTPUT_MARKER), 0), inventory);
    for (const char *name; (name = strsep(&rest, "\n"));)
        map_put(&inventory->names, hash_bytes(name, strlen(name), 0), inventory);
}

static bool is_listed(void *context, const char *name, const struct stat *status)
{
    (void)status;
    Inventory *inventory = context;
    if (map_get(&inventory->names, hash_bytes(name, strlen(name), 0)))
        return true;
    TEXT_COPY(inventory->stranger.text, name);
    return false;
}

static bool check_folder_is_ours(const Output *output, Error *error)
{
    if (access(output->place.text, F_OK) != 0)
        return true;
    Inventory inventory = {0};
    read_inventory(output, &inventory);
    bool ok = folder_walk(output->place.text, is_listed, &inventory);
    if (!ok && !inventory.stranger.text[0])
        error_set(error, ERROR_INPUT, "cannot use %s as a folder: %s. Choose another path",
                  output->shown, strerror(errno));
    else if (!ok)
        error_set(error, ERROR_INPUT,
                  "%s holds %s, which `simtrace %s` did not write, so it is left as it is. Choose "
                  "a new or empty folder",
                  output->shown, inventory.stranger.text, output->kind);
    array_free(&inventory.marker);
    map_free(&inventory.names);
    return ok;
}

static bool add_to_marker(void *marker, const char *name, const struct stat *status)
{
    (void)status;
    bytes_format(marker, "%s\n", name);
    return true;
}

static bool write_marker(const Output *output, Error *error)
{
    Bytes marker = {0};
    bytes_format(&marker, "%s\n", output->kind);
    bool ok = folder_walk(output->draft.text, add_to_marker, &marker)
                  ? output_write(output, OUTPUT_MARKER, bytes_span(&marker), error)
                  : output_failed(output, error);
    array_free(&marker);
    return ok;
}

// The draft

static Path parent_of(Path path)
{
    Path parent;
    TEXT_COPY(parent.text, dirname(path.text));
    return parent;
}

static bool find_place(Output *output, Error *error)
{
    Path given, parent;
    if (!output->shown[0] || !TEXT_COPY(given.text, output->shown))
        return error_input(error, "the output's path is empty or too long");
    if (realpath(given.text, output->place.text))
        return true;
    Path named_parent = parent_of(given);
    if (errno != ENOENT || !folder_create(named_parent.text) ||
        !realpath(named_parent.text, parent.text))
        return error_input(error, "cannot create %s: %s", output->shown, strerror(errno));
    output->place = path_join(parent.text, basename(given.text));
    return true;
}

// It holds the draft, and later what the draft replaced. Its lock tells a run that is under way
// from one that was killed.
static bool open_workshop(Output *output, Error *error)
{
    Path place = output->place, parent = parent_of(place);
    const char *name = basename(place.text);
    Path workshop = path_format(parent.text, ".%.200s.simtrace-partial", name);
    output->draft = path_join(workshop.text, name);
    output->lock = folder_create(workshop.text)
                       ? open(workshop.text, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                       : -1;
    if (output->lock < 0)
        return error_input(error, "cannot write beside %s: %s. Choose another place", output->shown,
                           strerror(errno));
    if (flock(output->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(output->lock);
        return error_failed(error, "another command is writing %s", output->shown);
    }
    interrupt_catch();
    if (folder_remove(output->draft.text) && (!output->kind || folder_create(output->draft.text)))
        return true;
    return output_finish(output, output_failed(output, error), error);
}

bool output_open_folder(Output *output, const char *path, const char *kind, Error *error)
{
    *output = (Output){.shown = path, .kind = kind};
    return find_place(output, error) && check_folder_is_ours(output, error) &&
           open_workshop(output, error);
}

bool output_open_file(Output *output, const char *path, bool (*may_replace)(const char *path),
                      Error *error)
{
    *output = (Output){.shown = path};
    struct stat status;
    if (stat(path, &status) == 0 &&
        !(S_ISREG(status.st_mode) && (status.st_size == 0 || may_replace(path))))
        return error_input(error,
                           "%s exists, and is not a file that this command writes, so it is left "
                           "as it is. Choose another name",
                           path);
    return find_place(output, error) && open_workshop(output, error);
}

bool output_write(const Output *output, const char *name, Span bytes, Error *error)
{
    Path path = path_join(output->draft.text, name);
    return file_write(path.text, bytes) ||
           (errno == ENOENT && folder_create(parent_of(path).text) &&
            file_write(path.text, bytes)) ||
           output_failed(output, error);
}

static bool swap_in(const Output *output)
{
    const char *draft = output->draft.text, *place = output->place.text;
    if (rename(draft, place) == 0)
        return true;
    if (errno != ENOTEMPTY && errno != EEXIST)
        return false;
    if (renameat2(AT_FDCWD, draft, AT_FDCWD, place, RENAME_EXCHANGE) == 0)
        return true;
    // Some file systems cannot exchange, and there the place is empty for a moment.
    Path old = path_join(parent_of(output->draft).text, ".replaced");
    if (!folder_remove(old.text) || rename(place, old.text) != 0)
        return false;
    if (rename(draft, place) == 0)
        return true;
    int cause = errno;
    rename(old.text, place);
    errno = cause;
    return false;
}

bool output_finish(Output *output, bool ok, Error *error)
{
    // Checked again, because someone may have put a file there meanwhile.
    if (ok && output->kind)
        ok = write_marker(output, error) && check_folder_is_ours(output, error);
    ok = ok && interrupt_check(error) &&
         ((syncfs(output->lock) == 0 && swap_in(output)) || output_failed(output, error));
    folder_remove(parent_of(output->draft).text);
    close(output->lock);
    return ok;
}
