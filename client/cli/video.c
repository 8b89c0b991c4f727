#include "client/dataset/draw/video.h"

#include "client/cli/subject.h"
#include "client/dataset/draw/ffmpeg.h"
#include "client/work/output.h"
#include "common/base/text.h"
#include "proto/limits.h"
#include "proto/recording_options.h"

static const Usage USAGE = {
    "simtrace video",
    "SOURCE EPISODE FILE",
    "Makes an MP4 of an episode's RGB, depth, inputs and events, with the ffmpeg program. Every\n"
    "frame is drawn from the stored states. An episode from another engine shows its own images.\n"
    "EPISODE is an id, or last.",
    "simtrace video runs last last.mp4",
    3,
    3,
};

static bool parse_size(const char *text, CaptureSettings *size, Error *error)
{
    return (capture_size_parse(text, size, error) &&
            MAX(size->width, size->height) <= VIDEO_PICTURE_SIDE_MAX) ||
           error_input(error,
                       "--size takes WxH with sides from %d to %d, such as 640x360, not '%s'",
                       IMAGE_SIDE_MIN, VIDEO_PICTURE_SIDE_MAX, text);
}

static void print_result(Call *call, const EpisodeRow *row, VideoLayout layout, int64_t bytes)
{
    double duration_s = (double)row->frame_count / FRAMES_PER_SECOND;
    if (!call_print_json(call, json_pack("{ss si sf si si sI}", "episode_id", row->episode_id,
                                         "frames", row->frame_count, "duration_s", duration_s,
                                         "width", layout.width, "height", layout.height, "bytes",
                                         (json_int_t)bytes)))
        printf("Wrote %d frame%s to %s (%.1f s, %dx%d, %.2f MB)\n", row->frame_count,
               text_plural(row->frame_count), call->arguments.items[2], duration_s, layout.width,
               layout.height, (double)bytes / 1e6);
}

static bool write_video(Call *call, const Reading *reading, CaptureSettings size, Error *error)
{
    Output output;
    if (!video_check_ffmpeg(error) ||
        !output_open_file(&output, call->arguments.items[2], ffmpeg_made_file, error) ||
        !output_finish(&output, video_write(reading, size, output.draft.text, error), error))
        return false;
    struct stat status;
    print_result(call, &reading->episode.row, video_layout(size),
                 stat(output.place.text, &status) == 0 ? status.st_size : 0);
    return true;
}

bool cli_video(Call *call, Error *error)
{
    const char *size_text = NULL;
    const Option own[] = {
        {"--size", "WxH", "of each of the two pictures (default 640x360)", .text = &size_text},
        {0},
    };
    CaptureSettings size = {0};
    Subject subject = {0};
    bool ok = call_parse(call, &USAGE, OPTION_TABLES(own), error) &&
              (!size_text || parse_size(size_text, &size, error)) &&
              subject_open(&subject, call, error) &&
              write_video(call, &subject.reading, size, error);
    subject_close(&subject);
    return ok;
}
