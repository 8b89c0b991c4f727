#include "client/dataset/read/unreal_reader.h"

#include <unistd.h>

#include "client/dataset/read/compare.h"
#include "client/dataset/read/finding_location.h"
#include "client/dataset/read/manifest.h"
#include "client/dataset/read/trajectory_source.h"
#include "client/dataset/read/unreal_format.h"
#include "common/archive/bundle.h"
#include "common/base/text.h"
#include "common/store/layout.h"

#define OUR_MANIFEST_MAX_BYTES 65536

static bool is_our_manifest(const char *folder, const char *name)
{
    static const char MARK[] = "\"sim_version\"";
    Bytes text = {0};
    bool is_ours = file_read(path_join(folder, name).text, OUR_MANIFEST_MAX_BYTES, &text) &&
                   text.count > 0 && memmem(text.items, text.count, MARK, sizeof MARK - 1);
    array_free(&text);
    return is_ours;
}

bool unreal_is_our_export(const char *path, const char *episode_id)
{
    return bundle_is_at(path_format(path, FOLDER_ARCHIVE_FORMAT, episode_id).text) ||
           is_our_manifest(path, FOLDER_MANIFEST) || is_our_manifest(path, FOLDER_PARTIAL_MANIFEST);
}

bool unreal_read_row(LoadedEpisode *loaded)
{
    return manifest_read(loaded, &(Manifest){0});
}

// The replay archive

// Returns NULL if the two agree, or else what differs.
static const char *difference_in_rows(const EpisodeRow *archived, const EpisodeRow *listed)
{
    static const char *const SHARED[] = {
        "episode_id",        "mode",        "seed",         "course_hash",   "end_reason",
        "parent_episode_id", "image_width", "image_height", "capture_every", "success"};
    for (size_t i = 0; i < COUNT_OF(SHARED); i++)
        if (!field_is_equal(field_find(EPISODE_FIELDS, SHARED[i], strlen(SHARED[i])), archived,
                            listed))
            return SHARED[i];
    if (!observation_set_is_equal(&archived->spec.observations, &listed->spec.observations))
        return "observations";
    return archived->spec.camera.fov_deg == listed->spec.camera.fov_deg ? NULL
                                                                        : "horizontal_fov_deg";
}

// The manifest's totals stay, so that it is they which are checked against the rows.
static void adopt(Episode *archived, Episode *listed)
{
    EpisodeRow *row = &archived->row;
    row->frame_count = listed->row.frame_count;
    row->capture_frames = listed->row.capture_frames;
    row->capture_dropped = listed->row.capture_dropped;
    row->shots_fired = listed->row.shots_fired;
    row->shots_hit = listed->row.shots_hit;
    TEXT_COPY(row->git_revision, listed->row.git_revision);
    episode_free(listed);
    *listed = *archived;
    *archived = (Episode){0};
}

// Fails if rows cannot be read.
static bool adopt_if_it_agrees(LoadedEpisode *loaded, Episode *archived, Fault at, Error *error)
{
    Episode *listed = &loaded->episode;
    if (archived->row.frame_count <= 0 || loaded->lines.row_count == 0)
        return true;
    const char *difference = difference_in_rows(&archived->row, &listed->row);
    if (!difference) {
        Comparison c;
        if (!compare_episodes(archived, listed, &c, error))
            return false;
        difference = c.differing_column ? c.differing_column : c.differing_detail;
        at.frame = c.differing_column ? c.first_differing_frame : c.differing_detail_frame;
    }
    at.severity = SEVERITY_WARNING;
    if (difference)
        findings_add(&loaded->findings, at,
                     "the folder has been edited: it differs from its replay archive in %s. So it "
                     "cannot be replayed exactly or drawn again",
                     difference);
    else
        adopt(archived, listed);
    return true;
}

static void read_archive(LoadedEpisode *loaded, const char *name)
{
    FindingLocation location;
    Fault at = finding_location_of_file(&location, loaded, "replay_archive", name);
    Error error;
    size_t size = 0;
    int descriptor = loaded_episode_open_file(loaded, name, &size, &error);
    if (descriptor >= 0)
        close(descriptor);
    Episode archived = {0};
    if (descriptor < 0 || size == 0) {
        findings_add(&loaded->findings, at, "%s", descriptor < 0 ? error.message : "is empty");
    } else if (!bundle_is_at(at.file)) {
        at.severity = SEVERITY_WARNING;
        if (loaded->is_our_export)
            findings_add(&loaded->findings, at,
                         "is not the archive that was exported, so the episode cannot be replayed "
                         "exactly or drawn again");
    } else if (!bundle_read_alone(at.file, &archived, &error) ||
               !adopt_if_it_agrees(loaded, &archived, at, &error)) {
        findings_add(&loaded->findings, at, "cannot be read: %s", error.message);
    }
    episode_free(&archived);
}

// Without its match's rows, an episode is a match of its own.
static void set_foreign_defaults(EpisodeRow *row, const Manifest *manifest)
{
    TEXT_COPY(row->match_id, row->episode_id);
    row->pawn = row->first_world_frame = row->branch_frame = 0;
    if (manifest->is_branch)
        row->parent_episode_id[0] = '\0';
}

bool unreal_read(LoadedEpisode *loaded)
{
    loaded->is_our_export = unreal_is_our_export(loaded->folder.text, loaded->name);
    Manifest manifest;
    if (!manifest_read(loaded, &manifest) ||
        !trajectory_source_open(loaded, manifest.schema_version))
        return false;
    // Foreign, until an archive shows otherwise.
    EpisodeRow *row = &loaded->episode.row;
    row->spec.sim_version = row->spec.render_version = 0;
    row->total_reward = 0;
    if (manifest.archive[0])
        read_archive(loaded, manifest.archive);
    if (episode_is_foreign(row))
        set_foreign_defaults(row, &manifest);
    return true;
}
