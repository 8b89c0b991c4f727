#include "client/dataset/draw/match_video.h"

#include "client/dataset/draw/ffmpeg.h"
#include "client/dataset/draw/match_overlay.h"
#include "client/dataset/draw/scene_playback.h"
#include "client/dataset/draw/video.h"
#include "client/util/parallel.h"
#include "common/render/renderer.h"
#include "proto/messages/recording_options.h"

#define DEFAULT_WIDTH 1280
#define SIDE_MAX (2 * VIDEO_PICTURE_SIDE_MAX)

// Loading

static bool read_player(MatchVideo *video, const Source *source, const char *name,
                        LoadedEpisode *loaded, Error *error)
{
    const Episode *episode = &loaded->episode;
    source_read(source, name, loaded);
    if (!loaded_episode_is_valid(loaded, ERROR_FAILED, error))
        return false;
    if (episode_is_foreign(&episode->row))
        return error_input(error, "%s has been edited, and has no scene to draw",
                           episode->row.episode_id);
    int32_t first = episode->row.first_world_frame, end = episode_match_range(episode).end;
    video->all.first = video->longest ? MIN(video->all.first, first) : first;
    if (!video->longest || end > video->all.end) {
        video->longest = episode;
        video->all.end = end;
    }
    return true;
}

FrameRange match_video_frames_shown(const MatchVideo *video, const EpisodeRow *row)
{
    int64_t first = (int64_t)video->range.first - row->first_world_frame,
            end = (int64_t)video->range.end - row->first_world_frame;
    return (FrameRange){(int32_t)MIN(MAX(first, 0), row->frame_count),
                        (int32_t)MIN(MAX(end, 0), row->frame_count)};
}

bool match_video_load(MatchVideo *video, const Source *source, const FrameChoice *frames,
                      Error *error)
{
    size_t count = source->names.count;
    video->players.items = memory_new(count, sizeof(MatchPlayer));
    video->players.count = count;
    for (size_t i = 0; i < count; i++)
        if (!read_player(video, source, source->names.items[i], &video->players.items[i].loaded,
                         error))
            return false;
    return frame_choice_resolve(frames, video->all, video->longest->row.match_id, &video->range,
                                error);
}

bool match_video_lay_out(MatchVideo *video, CaptureSettings size, Error *error)
{
    array_for_each (player, &video->players)
        if (!player_starts_with_health(&player->loaded.episode, &player->starts_with_health, error))
            return false;
    int count = (int)video->players.count, columns = (int)ceil(sqrt(count));
    int default_width = DEFAULT_WIDTH / MAX(columns, 2) / 32 * 32;
    size = capture_settings_or(size, (CaptureSettings){default_width, default_width * 9 / 16});
    video->columns = columns;
    video->view_width = size.width;
    video->view_height = size.height;
    video->width = MAX(columns * size.width, MATCH_STRIP_WIDTH);
    video->scale = video->width / MATCH_STRIP_WIDTH;
    video->height = howmany(count, columns) * size.height + MATCH_STRIP_HEIGHT * video->scale;
    // H.264 keeps one colour for each 2 by 2 pixels.
    video->width += video->width % 2;
    video->height += video->height % 2;
    return MAX(video->width, video->height) <= SIDE_MAX ||
           error_input(error,
                       "%d views of %dx%d make a video of %dx%d, and the most is %d a side. Give a "
                       "smaller --size",
                       count, size.width, size.height, video->width, video->height, SIDE_MAX);
}

void match_video_free(MatchVideo *video)
{
    array_for_each (player, &video->players)
        loaded_episode_free(&player->loaded);
    array_free(&video->players);
}

// Drawing

typedef struct MatchVideoJob {
    const MatchVideo *video;
    KillFeed kills;
    Ffmpeg ffmpeg;
} MatchVideoJob;

typedef struct MatchVideoWorker {
    ScenePlayback *playback;
    Renderer *renderer;
    Array(FrameHistory) histories; // one for each player
    KillFeed kills;                // of its frame
    Image view;
    Bytes frame;
} MatchVideoWorker;

static Rect place_of_view(const MatchVideo *video, int index)
{
    int margin = (video->width - video->columns * video->view_width) / 2;
    return (Rect){margin + index % video->columns * video->view_width,
                  index / video->columns * video->view_height, video->view_width,
                  video->view_height};
}

static void paste_view(const MatchVideo *video, MatchVideoWorker *worker, Rect place)
{
    size_t row_bytes = 3 * (size_t)place.width;
    for (int y = 0; y < place.height; y++)
        memcpy(worker->frame.items +
                   3 * ((size_t)(place.y + y) * (size_t)video->width + (size_t)place.x),
               worker->view.rgb + (size_t)y * row_bytes, row_bytes);
}

static bool create_renderer(const MatchVideo *video, MatchVideoWorker *worker, Error *error)
{
    worker->renderer = renderer_create(render_best_path());
    worker->view = image_create(video->view_width, video->view_height);
    worker->frame.count = 3 * (size_t)video->width * (size_t)video->height;
    worker->frame.items = memory_new(worker->frame.count, 1);
    worker->histories.count = video->players.count;
    worker->histories.items = memory_new(video->players.count, sizeof(FrameHistory));
    worker->playback = scene_playback_create(video->longest, error);
    return worker->playback != NULL;
}

static bool draw_view(const MatchVideo *video, MatchVideoWorker *worker, const Scene *scene,
                      size_t index, int32_t world_frame, Error *error)
{
    const MatchPlayer *player = &video->players.items[index];
    const EpisodeRow *row = &player->loaded.episode.row;
    Rect place = place_of_view(video, (int)index);
    int32_t frame = world_frame - row->first_world_frame;
    FrameHistory *history =
        frame >= 0 && frame < row->frame_count ? &worker->histories.items[index] : NULL;
    if (history) {
        if (!frame_history_seek(history, &player->loaded.episode, 0, frame, error))
            return false;
        kill_feed_add_frame(&worker->kills, row, &history->now);
        renderer_set_version(worker->renderer, row->spec.render_version);
        renderer_set_lens(worker->renderer, row->spec.camera);
        renderer_draw(worker->renderer, scene, pawn_camera(&history->rows[0].state), &worker->view);
        paste_view(video, worker, place);
    }
    Overlay pixels = overlay_on(worker->frame.items, video->width, video->height, 1);
    Overlay view = overlay_within(&pixels, place);
    view.scale = MAX(place.width / 320, 1);
    match_overlay_draw_view(&view,
                            (Rect){0, 0, place.width / view.scale, place.height / view.scale}, row,
                            player->starts_with_health, frame, history);
    return true;
}

static bool draw_views(void *context, void *own, size_t index, Error *error)
{
    const MatchVideo *video = ((const MatchVideoJob *)context)->video;
    MatchVideoWorker *worker = own;
    if (!worker->renderer && !create_renderer(video, worker, error))
        return false;
    int32_t world_frame = video->range.first + (int32_t)index;
    const Scene *scene = scene_playback_seek_world(worker->playback, world_frame, error);
    if (!scene)
        return false;
    Overlay pixels = overlay_on(worker->frame.items, video->width, video->height, 1);
    overlay_fill(&pixels, (Rect){0, 0, video->width, video->height}, PANEL_BACKGROUND);
    worker->kills = (KillFeed){0};
    for (size_t i = 0; i < video->players.count; i++)
        if (!draw_view(video, worker, scene, i, world_frame, error))
            return false;
    return true;
}

// The strip is drawn here, in order of frame, because it counts the kills so far.
static bool send_frame(void *context, void *own, size_t index, Error *error)
{
    MatchVideoJob *job = context;
    const MatchVideo *video = job->video;
    MatchVideoWorker *worker = own;
    kill_feed_append(&job->kills, &worker->kills);
    int strip_height = MATCH_STRIP_HEIGHT * video->scale;
    Overlay pixels = overlay_on(worker->frame.items, video->width, video->height, 1);
    Overlay strip = overlay_within(
        &pixels, (Rect){0, video->height - strip_height, video->width, strip_height});
    strip.scale = video->scale;
    match_overlay_draw_strip(&strip, video->longest->row.match_id, &job->kills,
                             video->range.first > video->all.first ? video->range.first : 0,
                             video->range.first + (int32_t)index);
    return ffmpeg_write(&job->ffmpeg, bytes_span(&worker->frame), error);
}

static void cleanup(void *own)
{
    MatchVideoWorker *worker = own;
    scene_playback_destroy(worker->playback);
    renderer_destroy(worker->renderer);
    array_for_each (history, &worker->histories)
        frame_history_free(history);
    array_free(&worker->histories);
    image_free(&worker->view);
    array_free(&worker->frame);
}

bool match_video_write(const MatchVideo *video, const char *path, Error *error)
{
    MatchVideoJob job = {video};
    if (!ffmpeg_start(&job.ffmpeg, VIDEO_FOR_VIEWING(video->width, video->height), path, error))
        return false;
    int32_t frame_count = video->range.end - video->range.first;
    Progress progress = progress_start(frame_count, "frames");
    bool ok = parallel_run(&(Parallel){(size_t)frame_count, &job, sizeof(MatchVideoWorker),
                                       draw_views, send_frame, cleanup, &progress},
                           error);
    return ffmpeg_finish(&job.ffmpeg, ok, error);
}
