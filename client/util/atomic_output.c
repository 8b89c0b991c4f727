#include "client/util/atomic_output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "client/util/file_set.h"
#include "client/util/interrupt.h"
#include "client/util/output_path_check.h"
#include "common/base/text.h"

#define MARKER_MAX_BYTES (64 * 1024 * 1024)

bool output_failed(const Output *output, Error *error)
{
    return error_failed(error, "cannot write %s: %s", output->shown, strerror(errno));
}

// Whose folder it is

static bool needs_no_listing(const Output *output, const char *name)
{
    return output->is_implied && output->is_implied(name);
}

typedef struct Inventory {
    const Output *output;
    Bytes marker; // the kind on a line of its own, then the text of `names`
    FileSet names;
    Path unknown_file;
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
    file_set_add(&inventory->names, OUTPUT_MARKER);
    for (char *line; (line = strsep(&rest, "\n"));)
        file_set_add_line(&inventory->names, line);
}

static bool is_listed(void *context, const char *name, const struct stat *status)
{
    (void)status;
    Inventory *inventory = context;
    if (needs_no_listing(inventory->output, name) || file_set_has(&inventory->names, name))
        return true;
    TEXT_COPY(inventory->unknown_file.text, name);
    return false;
}

// folder_walk passes over folders, but they are someone's too.
static bool is_empty(const char *path, Inventory *inventory)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    for (const struct dirent *entry; !inventory->unknown_file.text[0] && (entry = readdir(folder));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            TEXT_COPY(inventory->unknown_file.text, entry->d_name);
    closedir(folder);
    return !inventory->unknown_file.text[0];
}

static bool check_folder_is_ours(const Output *output, Error *error)
{
    if (access(output->place.text, F_OK) != 0)
        return true;
    Inventory inventory = {output};
    read_inventory(output, &inventory);
    bool ok = inventory.names.series.count > 0
                  ? folder_walk(output->place.text, is_listed, &inventory)
                  : is_empty(output->place.text, &inventory);
    text_make_printable(inventory.unknown_file.text);
    if (!ok && !inventory.unknown_file.text[0])
        error_set(error, ERROR_INPUT, "cannot use %s as a folder: %s. Choose another path",
                  output->shown, strerror(errno));
    else if (!ok)
        error_set(error, ERROR_INPUT,
                  "%s holds %s, which `simtrace %s` did not write, so it is left as it is. Choose "
                  "a new or empty folder",
                  output->shown, inventory.unknown_file.text, output->kind);
    array_free(&inventory.marker);
    file_set_free(&inventory.names);
    return ok;
}

typedef struct Listing {
    const Output *output;
    FileSet *names;
} Listing;

static bool add_name(void *context, const char *name, const struct stat *status)
{
    (void)status;
    const Listing *listing = context;
    if (!needs_no_listing(listing->output, name))
        file_set_add(listing->names, name);
    return true;
}

static bool write_marker(const Output *output, Error *error)
{
    FileSet names = {0};
    Bytes marker = {0};
    bool ok = folder_walk(output->draft.text, add_name, &(Listing){output, &names}) ||
              output_failed(output, error);
    bytes_format(&marker, "%s\n", output->kind);
    file_set_put(&names, &marker);
    ok = ok && output_write(output, OUTPUT_MARKER, bytes_span(&marker), error);
    array_free(&marker);
    file_set_free(&names);
    return ok;
}

// The draft

// It holds the draft, and later what the draft replaced. Its lock tells a run that is under way
// from one that was killed.
static bool open_temporary_folder(Output *output, Error *error)
{
    Path place = output->place, parent = output_path_parent(place);
    const char *name = basename(place.text);
    Path temporary_folder = path_format(parent.text, ".%.200s.simtrace-partial", name);
    output->draft = path_join(temporary_folder.text, name);
    output->existing_ancestor = output_path_existing_ancestor(parent);
    output->lock =
        folder_create(temporary_folder.text)
            ? open(temporary_folder.text, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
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
    return output_open_large_folder(output, path, kind, NULL, error);
}

bool output_open_large_folder(Output *output, const char *path, const char *kind,
                              bool (*is_implied)(const char *name), Error *error)
{
    *output = (Output){.shown = path, .kind = kind, .is_implied = is_implied};
    return output_path_resolve(path, &output->place, error) &&
           check_folder_is_ours(output, error) && open_temporary_folder(output, error);
}

bool output_open_file(Output *output, const char *path, bool (*may_replace)(const char *path),
                      Error *error)
{
    *output = (Output){.shown = path};
    struct stat status;
    if (path[0] && path[strlen(path) - 1] == '/')
        return error_input(error, "%s names a folder, but the output is a file. Add a name", path);
    if (stat(path, &status) == 0 &&
        !(S_ISREG(status.st_mode) && (status.st_size == 0 || may_replace(path))))
        return error_input(error,
                           "%s exists, and is not a file that this command writes, so it is left "
                           "as it is. Choose another name",
                           path);
    return output_path_resolve(path, &output->place, error) && open_temporary_folder(output, error);
}

bool output_write(const Output *output, const char *name, Span bytes, Error *error)
{
    Path path = path_join(output->draft.text, name);
    return file_write(path.text, bytes) ||
           (errno == ENOENT && folder_create(output_path_parent(path).text) &&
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
    Path old = path_join(output_path_parent(output->draft).text, ".replaced");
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
    folder_remove(output_path_parent(output->draft).text);
    if (!ok)
        output_path_remove_empty_parents(output_path_parent(output->place),
                                         &output->existing_ancestor);
    close(output->lock);
    return ok;
}
