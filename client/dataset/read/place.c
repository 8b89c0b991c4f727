#include "client/dataset/read/place.h"

#include "client/dataset/read/folder_format.h"
#include "common/base/text.h"
#include "common/store/layout.h"

// Adds a word to the command, quoted if a shell would need that.
static void add_word(Place *place, const char *word)
{
    static const char PLAIN[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./+,:@";
    bool quoted = word[strspn(word, PLAIN)] != '\0';
    Bytes text = {0};
    bytes_format(&text, "%s %s", place->mend, quoted ? "'" : "");
    for (; *word; word++)
        bytes_format(&text, *word == '\'' ? "'\\'%c" : "%c", *word);
    bytes_append(&text, quoted ? "'" : "", quoted + 1U);
    TEXT_COPY(place->mend, (const char *)text.items);
    array_free(&text);
}

static Fault place_at(Place *place, const Reading *reading, const char *rule, Path file)
{
    place->file = file;
    Fault fault = {rule, place->file.text, .frame = NO_FRAME};
    if (reading->is_our_export) {
        TEXT_COPY(place->mend, "simtrace export episodes STORE");
        add_word(place, reading->source->root.text);
        add_word(place, reading->name);
        fault.mend = place->mend;
    }
    return fault;
}

// The file that holds the rows, which in a folder is the one that is named.
static Path rows_file(const Reading *reading, const char *name)
{
    const Source *source = reading->source;
    if (source->kind == SOURCE_FOLDERS)
        return path_join(reading->folder.text, name);
    if (source->kind == SOURCE_STORE)
        return path_join(source->path, STORE_DATABASE);
    Path bundle;
    TEXT_COPY(bundle.text, source->path);
    return bundle;
}

Fault place_of_row(Place *place, const Reading *reading, const char *rule)
{
    return place_at(place, reading, rule, rows_file(reading, FOLDER_MANIFEST));
}

Fault place_of_frame(Place *place, const Reading *reading, const char *rule, size_t index)
{
    const FrameRows *frames = &reading->episode.rows.frames;
    Fault fault = place_at(place, reading, rule, rows_file(reading, FOLDER_TRAJECTORY));
    fault.frame = index < frames->count ? frames->items[index].sim_frame : (int32_t)index;
    fault.line = index < reading->lines.count ? reading->lines.items[index] : 0;
    return fault;
}

Fault place_of_file(Place *place, const Reading *reading, const char *rule, const char *name)
{
    return place_at(place, reading, rule, path_join(reading->folder.text, name));
}

void place_mend_in_store(Place *place, const Reading *reading, const char *command, Fault *fault)
{
    if (reading->source->kind != SOURCE_STORE)
        return;
    TEXT_FORMAT(place->mend, "simtrace %s", command);
    add_word(place, reading->source->path);
    add_word(place, reading->name);
    fault->mend = place->mend;
}
