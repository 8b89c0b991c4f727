#include "client/dataset/read/finding_location.h"

#include "client/dataset/read/unreal_format.h"
#include "common/base/text.h"
#include "common/store/layout.h"

// Adds a word to the command, quoted if a shell would need that.
static void add_word(FindingLocation *location, const char *word)
{
    static const char PLAIN[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./+,:@";
    bool quoted = word[strspn(word, PLAIN)] != '\0';
    Bytes text = {0};
    bytes_format(&text, "%s %s", location->repair, quoted ? "'" : "");
    for (; *word; word++)
        bytes_format(&text, *word == '\'' ? "'\\'%c" : "%c", *word);
    bytes_append(&text, quoted ? "'" : "", quoted + 1U);
    TEXT_COPY(location->repair, (const char *)text.items);
    array_free(&text);
}

static Fault place_at(FindingLocation *location, const LoadedEpisode *loaded, const char *rule,
                      Path file)
{
    location->file = file;
    Fault fault = {rule, location->file.text, .frame = NO_FRAME};
    if (loaded->is_our_export) {
        TEXT_COPY(location->repair, "simtrace export episodes STORE");
        add_word(location, loaded->source->root.text);
        add_word(location, loaded->name);
        fault.repair = location->repair;
    }
    return fault;
}

// The file that holds the rows, which in a folder is the one that is named.
static Path rows_file(const LoadedEpisode *loaded, const char *name)
{
    const Source *source = loaded->source;
    if (source->kind == SOURCE_FOLDERS)
        return path_join(loaded->folder.text, name);
    if (source->kind == SOURCE_STORE)
        return path_join(source->path, STORE_DATABASE);
    Path bundle;
    TEXT_COPY(bundle.text, source->path);
    return bundle;
}

Fault finding_location_of_row(FindingLocation *location, const LoadedEpisode *loaded,
                              const char *rule)
{
    return place_at(location, loaded, rule, rows_file(loaded, FOLDER_MANIFEST));
}

Fault finding_location_of_frame(FindingLocation *location, const LoadedEpisode *loaded,
                                const char *rule, int32_t index)
{
    Fault fault = place_at(location, loaded, rule, rows_file(loaded, FOLDER_TRAJECTORY));
    fault.frame = index;
    fault.line = line_numbers_find(&loaded->lines, index);
    return fault;
}

Fault finding_location_of_file(FindingLocation *location, const LoadedEpisode *loaded,
                               const char *rule, const char *name)
{
    return place_at(location, loaded, rule, path_join(loaded->folder.text, name));
}

void finding_location_store_fix(FindingLocation *location, const LoadedEpisode *loaded,
                                const char *command, Fault *fault)
{
    if (loaded->source->kind != SOURCE_STORE)
        return;
    TEXT_FORMAT(location->repair, "simtrace %s", command);
    add_word(location, loaded->source->path);
    add_word(location, loaded->name);
    fault->repair = location->repair;
}

bool finding_add_unreadable(LoadedEpisode *loaded, const Error *cause)
{
    findings_add(&loaded->findings,
                 finding_location_of_row(&(FindingLocation){0}, loaded, "unreadable"), "%s",
                 cause->message);
    return loaded->was_read = false;
}
