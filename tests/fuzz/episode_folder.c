// An episode folder: its manifest, its trajectory, and the records of its replay archive, if any.
#include <ctype.h>

#include "client/dataset/read/trajectory.h"
#include "client/dataset/read/unreal_format.h"
#include "tests/fuzz/support/episodes.h"
#include "tests/fuzz/support/fuzz.h"

// The folder has the name of the first episode that its manifest mentions.
static void find_name(Span manifest, char name[ID_SIZE])
{
    static const char START[] = "episode_2";
    size_t length = strlen(strcpy(name, START)); // NOLINT: it fits
    const uint8_t *id = manifest.size ? memmem(manifest.data, manifest.size, START, length) : NULL;
    while (id && id + length < manifest.data + manifest.size && length < ID_SIZE - 1 &&
           (isalnum(id[length]) || id[length] == '_' || id[length] == '-')) {
        name[length] = (char)id[length];
        name[++length] = '\0';
    }
}

bool fuzz_one(Span input)
{
    Span part = {0};
    char name[ID_SIZE];
    fuzz_next_part(&input, &part);
    find_name(part, name);
    Path trajectory = path_join(name, FOLDER_TRAJECTORY);
    Path archive = path_format(name, FOLDER_ARCHIVE_FORMAT, name);
    fuzz_require(folder_create(path_join(name, "replay").text));
    fuzz_write(path_join(name, FOLDER_MANIFEST).text, part);
    fuzz_next_part(&input, &part);
    fuzz_write(trajectory.text, part);
    if (input.size > 0)
        fuzz_write_bundle(archive.text, input);
    else
        fuzz_write(archive.text, fuzz_span("another engine's"));

    Error error = {0};
    FrameRows inputs = {0};
    fuzz_verdict(trajectory_read_inputs(trajectory.text, &inputs, &(ButtonSet){0}, &error), &error);
    array_free(&inputs);
    bool ok = fuzz_read_source(name);
    fuzz_require(folder_remove(name));
    return ok;
}
