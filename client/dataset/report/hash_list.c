#include "client/dataset/report/hash_list.h"

#include <inttypes.h>

#include "common/base/text.h"

static const HashLine HEADING = {"episode_id\trows\tpixels\tmanifest\ttrajectory\n"};

static Span span_of(const char *text)
{
    return (Span){(const uint8_t *)text, strlen(text)};
}

// Empty if the episode has no pixel hash.
static Sha256Text pixel_digest(const Episode *episode)
{
    Sha256 digest = sha256_start();
    bool any = false;
    array_for_each (capture, &episode->rows.captures) {
        if (capture->dropped || capture->pixel_hash == 0)
            continue;
        char line[32];
        TEXT_FORMAT(line, "%d %016" PRIx64 "\n", capture->sim_frame, capture->pixel_hash);
        sha256_add(&digest, span_of(line));
        any = true;
    }
    return any ? sha256_finish(&digest) : (Sha256Text){0};
}

static const char *or_dash(const Sha256Text *hash)
{
    return hash->text[0] ? hash->text : "-";
}

HashLine hash_line_of(const LoadedEpisode *loaded)
{
    Sha256Text rows = {0}, pixels = {0};
    if (loaded->was_read) {
        rows = episode_digest(&loaded->episode);
        pixels = pixel_digest(&loaded->episode);
    }
    // A folder's name may hold a tab or a line break.
    char name[sizeof loaded->name];
    TEXT_COPY(name, loaded->name);
    text_make_printable(name);

    HashLine line;
    TEXT_FORMAT(line.text, "%s\t%s\t%s\t%s\t%s\n", name, or_dash(&rows), or_dash(&pixels),
                or_dash(&loaded->manifest_sha256), or_dash(&loaded->trajectory_sha256));
    return line;
}

bool hash_list_open(HashList *list, const Output *output, Error *error)
{
    Path path = path_join(output->draft.text, HASH_LIST_FILE);
    *list = (HashList){output, fopen(path.text, "we"), sha256_start()};
    if (!list->file)
        return output_failed(output, error);
    return hash_list_add(list, &HEADING, error) || hash_list_close(list, false, NULL, error);
}

bool hash_list_add(HashList *list, const HashLine *line, Error *error)
{
    sha256_add(&list->digest, span_of(line->text));
    return fputs(line->text, list->file) >= 0 || output_failed(list->output, error);
}

bool hash_list_close(HashList *list, bool ok, Sha256Text *combined, Error *error)
{
    bool closed = fclose(list->file) == 0;
    if (!ok)
        return false;
    *combined = sha256_finish(&list->digest);
    return closed || output_failed(list->output, error);
}
