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

static int32_t end_of(const Episode *episode)
{
    return episode->row.first_world_frame + episode->row.frame_count;
}

void match_video_add_player(MatchVideo *video, Episode *episode)
{
    size_t shorter = video->players.count;
    if (shorter == 0 || episode->row.first_world_frame < video->first_world_frame)
        video->first_world_frame = episode->row.first_world_frame;
    array_push(&video->players, *episode);
    *episode = (Episode){0};
    if (shorter == 0)
        return;
    Episode *players = video->players.items;
    if (end_of(&players[shorter]) > end_of(&players[video->longest])) {
        shorter = video->longest;
        video->longest = video->players.count - 1;
    }
    array_free(&players[shorter].rows.actors);
    array_free(&players[shorter].rows.actions);
}

bool match_video_lay_out(MatchVideo *video, CaptureSettings size, Error *error)
{
    video->frame_count = end_of(&video->players.items[video->longest]) - video->first_world_frame;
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
        episode_free(player);
    array_free(&video->players);
}

// Drawing

typedef struct MatchVideoJob {
    const MatchVideo *video;
    Kills kills;
    Ffmpeg ffmpeg;
} MatchVideoJob;

typedef struct MatchVideoWorker {
    ScenePlayback *playback;
    Renderer *renderer;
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
    worker->playback = scene_playback_create(&video->players.items[video->longest], error);
    return worker->playback != NULL;
}

static bool draw_frame(void *context, void *own, size_t index, Error *error)
{
    const MatchVideoJob *shoot = context;
    const MatchVideo *video = shoot->video;
    MatchVideoWorker *worker = own;
    if (!worker->renderer && !create_renderer(video, worker, error))
        return false;
    int32_t world_frame = video->first_world_frame + (int32_t)index;
    const EpisodeRow *longest = &video->players.items[video->longest].row;
    const Scene *scene =
        scene_playback_seek(worker->playback, world_frame - longest->first_world_frame, error);
    if (!scene)
        return false;
    Overlay pixels = overlay_on(worker->frame.items, video->width, video->height, 1);
    overlay_fill(&pixels, (Rect){0, 0, video->width, video->height}, PANEL_BACKGROUND);

    array_for_each (player, &video->players) {
        Rect place = place_of_view(video, (int)(player - video->players.items));
        int32_t frame = world_frame - player->row.first_world_frame;
        if (frame >= 0 && frame < player->row.frame_count) {
            Camera eye = pawn_camera(&player->rows.frames.items[frame].state);
            renderer_set_version(worker->renderer, player->row.spec.render_version);
            renderer_set_lens(worker->renderer, player->row.spec.camera);
            renderer_draw(worker->renderer, scene, eye, &worker->view);
            paste_view(video, worker, place);
        }
        Overlay view = overlay_within(&pixels, place);
        view.scale = MAX(place.width / 320, 1);
        match_overlay_draw_view(&view,
                                (Rect){0, 0, place.width / view.scale, place.height / view.scale},
                                player, frame);
    }
    int strip_height = MATCH_STRIP_HEIGHT * video->scale;
    Overlay strip = overlay_within(
        &pixels, (Rect){0, video->height - strip_height, video->width, strip_height});
    strip.scale = video->scale;
    match_overlay_draw_strip(&strip, longest->match_id, &shoot->kills, world_frame);
    return true;
}

static bool send_frame(void *context, void *worker, size_t index, Error *error)
{
    (void)index;
    return ffmpeg_write(&((MatchVideoJob *)context)->ffmpeg,
                        bytes_span(&((MatchVideoWorker *)worker)->frame), error);
}

static void cleanup(void *own)
{
    MatchVideoWorker *worker = own;
    scene_playback_destroy(worker->playback);
    renderer_destroy(worker->renderer);
    image_free(&worker->view);
    array_free(&worker->frame);
}

bool match_video_write(const MatchVideo *video, const char *path, Error *error)
{
    MatchVideoJob shoot = {video};
    if (!ffmpeg_start(&shoot.ffmpeg, video->width, video->height, path, error))
        return false;
    shoot.kills = kills_of(video->players.items, video->players.count);
    Progress progress = progress_start(video->frame_count, "frames");
    bool ok = parallel_run(&(Parallel){(size_t)video->frame_count, &shoot, sizeof(MatchVideoWorker),
                                       draw_frame, send_frame, cleanup, &progress},
                           error);
    array_free(&shoot.kills);
    return ffmpeg_finish(&shoot.ffmpeg, ok, error);
}
