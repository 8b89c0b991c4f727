// The rules for which files an episode's folder holds.
#include <errno.h>

#include "client/dataset/check/rules.h"
#include "client/dataset/read/unreal_format.h"
#include "common/base/text.h"
#include "common/store/layout.h"

typedef struct FileCounts {
    LoadedEpisode *loaded;
    int64_t files, bytes;
    int64_t text_bytes;          // of the manifest and the trajectory
    char unknown_file[NAME_MAX]; // a file that the format does not have
} FileCounts;

static bool is_named_by_a_row(const LoadedEpisode *loaded, const char *name, int32_t sim_frame)
{
    return frame_set_has(&loaded->counts.image_frames, sim_frame) &&
           (text_equal(name, layout_image_name(SENSOR_RGB, sim_frame).text) ||
            text_equal(name, layout_image_name(SENSOR_DEPTH, sim_frame).text));
}

static void check_image_name(LoadedEpisode *loaded, const char *name)
{
    char *suffix;
    const char *digits = strchr(name, '/') + 1;
    long number = strtol(digits, &suffix, 10);
    bool is_numbered =
        suffix > digits && number >= 0 && number <= INT32_MAX && text_equal(suffix, ".png");
    if (is_numbered && is_named_by_a_row(loaded, name, (int32_t)number))
        return;
    FindingLocation location;
    Fault fault = finding_location_of_file(&location, loaded, "stray_image", name);
    if (is_numbered && !episode_is_foreign(&loaded->episode.row))
        finding_location_store_fix(&location, loaded, "recapture", &fault);
    fault.frame = is_numbered ? (int32_t)number : NO_FRAME;
    findings_add(&loaded->findings, fault, "no row names this image");
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool count_file(void *context, const char *name, const struct stat *status)
{
    FileCounts *counts = context;
    counts->files++;
    counts->bytes += status->st_size;
    const char *extension = strrchr(name, '.');
    if ((starts_with(name, "rgb/") || starts_with(name, "depth/")) && extension &&
        text_equal(extension, ".png"))
        check_image_name(counts->loaded, name);
    else if (text_equal(name, FOLDER_MANIFEST) || text_equal(name, FOLDER_TRAJECTORY))
        counts->text_bytes += status->st_size;
    else if (!starts_with(name, "replay/"))
        TEXT_COPY(counts->unknown_file, name);
    return true;
}

// Whether the count would be right if each text file had LF, or CRLF, and no mark or blank line.
static bool only_line_endings_differ(const FileCounts *counts)
{
    const FolderSizes *sizes = &counts->loaded->sizes;
    int64_t surplus = sizes->bytes - (counts->bytes - counts->text_bytes) - sizes->manifest.bytes -
                      sizes->trajectory.bytes;
    return surplus == 0 || surplus == sizes->manifest.lines || surplus == sizes->trajectory.lines ||
           surplus == sizes->manifest.lines + sizes->trajectory.lines;
}

static void check_manifests_counts(const FileCounts *counts)
{
    LoadedEpisode *loaded = counts->loaded;
    FindingLocation location;
    Fault fault = finding_location_of_row(&location, loaded, "file_totals");
    bool has_unknown_file = counts->unknown_file[0];
    if (has_unknown_file)
        fault.repair = NULL;
    if (counts->files != loaded->sizes.files)
        findings_add(&loaded->findings, fault,
                     "file_count is %lld, but the folder has %lld files%s%s",
                     (long long)loaded->sizes.files, (long long)counts->files,
                     has_unknown_file ? ", among them " : "", counts->unknown_file);
    if (counts->bytes == loaded->sizes.bytes)
        return;
    bool is_harmless = only_line_endings_differ(counts);
    fault.severity = is_harmless ? SEVERITY_WARNING : SEVERITY_ERROR;
    findings_add(&loaded->findings, fault, "total_bytes is %lld, but the files take %lld%s",
                 (long long)loaded->sizes.bytes, (long long)counts->bytes,
                 is_harmless ? ", because the text's encoding or line endings have been changed"
                             : "");
}

void check_files(LoadedEpisode *loaded)
{
    FileCounts counts = {loaded};
    // A store has no folder for an episode without images.
    if (!folder_walk(loaded->folder.text, count_file, &counts) && errno != ENOENT)
        findings_add(&loaded->findings,
                     finding_location_of_file(&(FindingLocation){0}, loaded, "unreadable", ""),
                     "its files cannot be listed: %s", strerror(errno));
    else if (loaded->source->kind == SOURCE_FOLDERS)
        check_manifests_counts(&counts);
}
