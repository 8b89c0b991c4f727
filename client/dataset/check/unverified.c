#include "client/dataset/check/unverified.h"

#include "common/model/versions.h"

static bool has_captures(const LoadedEpisode *loaded)
{
    return loaded->counts.images > 0;
}

static bool is_foreign(const LoadedEpisode *loaded)
{
    return episode_is_foreign(&loaded->episode.row);
}

static bool has_unknown_sim_version(const LoadedEpisode *loaded)
{
    return !is_foreign(loaded) && !sim_version_is_known(loaded->episode.row.spec.sim_version);
}

static bool has_unknown_render_version(const LoadedEpisode *loaded)
{
    return !is_foreign(loaded) && has_captures(loaded) &&
           !render_version_is_known(loaded->episode.row.spec.render_version);
}

static bool lacks_image_files(const LoadedEpisode *loaded)
{
    return has_captures(loaded) && !loaded->folder.text[0];
}

static bool is_recording(const LoadedEpisode *loaded)
{
    return loaded->episode.row.status == STATUS_RECORDING;
}

const UnverifiedReason UNVERIFIED_REASONS[UNVERIFIED_REASON_COUNT] = {
    {"sim_version",
     "the course hash and the goal offsets, because this program does not know the sim_version. "
     "Use a newer simtrace",
     has_unknown_sim_version, .is_warning = true},
    {"render_version",
     "that the states give the recorded pixels, because this program does not know the "
     "render_version. Use a newer simtrace",
     has_unknown_render_version, .is_warning = true},
    {"foreign",
     "the states and what the images show, because another engine's episode has no scene and no "
     "hashes",
     is_foreign},
    {"image_files", "the image files, because a bundle holds none", lacks_image_files},
    {"recording", "the images, because the recording has not ended", is_recording},
};
