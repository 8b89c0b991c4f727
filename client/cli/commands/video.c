#include "client/dataset/draw/video.h"

#include "client/cli/commands/commands.h"
#include "client/cli/episode_arg.h"
#include "client/dataset/check/check.h"
#include "client/dataset/draw/ffmpeg.h"
#include "client/dataset/draw/match_video.h"
#include "client/util/atomic_output.h"
#include "common/base/text.h"
#include "proto/messages/recording_options.h"
#include "proto/wire/limits.h"

static const Usage USAGE = {
    "simtrace video",
    "SOURCE EPISODE FILE",
    "Makes an MP4 of an episode's RGB, depth, inputs and events, with the ffmpeg program. Every\n"
    "frame is drawn from the stored states. An episode from another engine shows its own images.\n"
    "EPISODE is an id, or last. A match's id gives every player's view in a grid, with the kills,\n"
    "and its --frames are the world's.",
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

typedef struct Summary {
    const char *id_key, *id;
    FrameRange range;
    int width, height;
} Summary;

static void print_result(Command *call, Summary video, const Output *output)
{
    struct stat status;
    int64_t bytes = stat(output->place.text, &status) == 0 ? status.st_size : 0;
    int32_t frames = video.range.end - video.range.first;
    double duration_s = (double)frames / FRAMES_PER_SECOND;
    if (!command_print_json(call, json_pack("{ss si sf si si sI}", video.id_key, video.id, "frames",
                                            frames, "duration_s", duration_s, "width", video.width,
                                            "height", video.height, "bytes", (json_int_t)bytes)))
        printf("Wrote %d frame%s to %s (%.1f s, %dx%d, %.2f MB)\n", frames, text_plural(frames),
               call->arguments.items[2], duration_s, video.width, video.height,
               (double)bytes / 1e6);
}

static bool open_output(const Command *call, Output *output, Error *error)
{
    return video_check_ffmpeg(error) &&
           output_open_file(output, call->arguments.items[2], ffmpeg_made_file, error);
}

static bool write_episode_video(Command *call, const FrameChoice *frames, CaptureSettings size,
                                Error *error)
{
    EpisodeArg episode_arg = {0};
    Output output;
    bool ok = episode_arg_open(&episode_arg, call, frames, error) &&
              open_output(call, &output, error) &&
              output_finish(&output,
                            video_write(&episode_arg.loaded, episode_arg.range, size,
                                        output.draft.text, error),
                            error);
    const EpisodeRow *row = &episode_arg.loaded.episode.row;
    VideoLayout layout = video_layout(size);
    if (ok)
        print_result(call,
                     (Summary){"episode_id", row->episode_id, episode_arg.range, layout.width,
                               layout.height},
                     &output);
    episode_arg_close(&episode_arg);
    return ok;
}

static bool check_players(MatchVideo *video, const FrameChoice *frames, Error *error)
{
    array_for_each (player, &video->players) {
        LoadedEpisode *loaded = &player->loaded;
        if (frames->text)
            check_frames(loaded, match_video_frames_shown(video, &loaded->episode.row));
        else
            check_rows(loaded);
        if (!loaded_episode_is_valid(loaded, ERROR_FAILED, error))
            return false;
    }
    return true;
}

static bool write_match_video(Command *call, const FrameChoice *frames, CaptureSettings size,
                              Error *error)
{
    const char *const *arguments = call->arguments.items;
    Source source;
    MatchVideo video = {0};
    Output output;
    bool ok = source_open(&source, arguments[0], (EpisodeFilter){arguments + 1, 1}, error) &&
              match_video_load(&video, &source, frames, error) &&
              check_players(&video, frames, error) && match_video_lay_out(&video, size, error) &&
              open_output(call, &output, error) &&
              output_finish(&output, match_video_write(&video, output.draft.text, error), error);
    if (ok)
        print_result(call,
                     (Summary){"match_id", arguments[1], video.range, video.width, video.height},
                     &output);
    match_video_free(&video);
    source_close(&source);
    return ok;
}

bool cli_video(Command *call, Error *error)
{
    const char *size_text = NULL;
    FrameChoice frames = {0};
    const Option own[] = {
        {"--size", "WxH", "of each picture (default 640x360, or less in a large match)",
         .text = &size_text},
        FRAMES_OPTION(frames, FRAMES_HELP),
        {0},
    };
    CaptureSettings size = {0};
    return command_parse(call, &USAGE, OPTION_TABLES(own), error) &&
           (!size_text || parse_size(size_text, &size, error)) &&
           frame_choice_parse(&frames, error) &&
           (source_is_match_id(call->arguments.items[1]) ? write_match_video : write_episode_video)(
               call, &frames, size, error);
}
