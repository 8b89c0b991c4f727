#include "client/pubg/fetch/fetch.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "client/util/atomic_output.h"
#include "client/util/output_path_check.h"

#define IGNORE_EVERYTHING "*\n"

// A new folder is its owner's alone, and git passes over it. One that exists is left as it is.
static bool prepare_raw_folder(const char *path, Error *error)
{
    Path folder;
    if (!output_path_resolve(path_join(path, "match").text, &folder, error))
        return false;
    folder = output_path_parent(folder);
    bool ok = folder_create(output_path_parent(folder).text);
    if (ok && mkdir(folder.text, S_IRWXU) == 0)
        ok = file_write(path_join(folder.text, ".gitignore").text,
                        (Span){(const uint8_t *)IGNORE_EVERYTHING, strlen(IGNORE_EVERYTHING)});
    else
        ok = ok && errno == EEXIST && access(folder.text, W_OK | X_OK) == 0;
    return ok || error_input(error, "cannot write in %s: %s. Choose another --raw-dir", path,
                             strerror(errno));
}

static bool is_earlier_download(const char *path)
{
    (void)path; // its name is the match's, and its extension is ours
    return true;
}

static bool download(const PubgApi *pubg, const MatchOrigin *origin, const Output *raw,
                     Error *error)
{
    int file = open(raw->draft.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return output_failed(raw, error);
    bool ok = pubg_api_download(pubg, origin, file, error);
    bool closed = close(file) == 0;
    return ok && (closed || output_failed(raw, error));
}

static json_t *download_and_read(const PubgApi *pubg, const MatchOrigin *origin,
                                 const char *raw_folder, Error *error)
{
    Path path = path_format(raw_folder, "%s" FETCH_RAW_EXTENSION, origin->match_id);
    Output raw;
    if (!output_open_file(&raw, path.text, is_earlier_download, error))
        return NULL;
    json_t *aggregate = download(pubg, origin, &raw, error)
                            ? aggregate_of_file(raw.draft.text, "the download", origin, error)
                            : NULL;
    if (output_finish(&raw, aggregate != NULL, error))
        return aggregate;
    json_decref(aggregate);
    return NULL;
}

json_t *fetch_aggregate(const PubgApi *pubg, MatchOrigin origin, const char *raw_folder,
                        Error *error)
{
    if (!prepare_raw_folder(raw_folder, error))
        return NULL;
    char *latest_id = NULL, *url = NULL;
    if (!origin.match_id)
        origin.match_id = latest_id = pubg_api_latest_match_id(pubg, &origin, error);
    if (origin.match_id)
        origin.url = url = pubg_api_telemetry_url(pubg, &origin, error);
    json_t *aggregate = url ? download_and_read(pubg, &origin, raw_folder, error) : NULL;
    free(latest_id);
    free(url);
    return aggregate;
}
