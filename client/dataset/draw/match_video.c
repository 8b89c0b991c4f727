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

void match_video_add_player(MatchVideo *film, Episode *episode)
{
    size_t shorter = film->players.count;
    if (shorter == 0 || episode->row.first_world_frame < film->first_world_frame)
        film->first_world_frame = episode->row.first_world_frame;
    array_push(&film->players, *episode);
    *episode = (Episode){0};
    if (shorter == 0)
        return;
    Episode *players = film->players.items;
    if (end_of(&players[shorter]) > end_of(&players[film->longest])) {
        shorter = film->longest;
        film->longest = film->players.count - 1;
    }
    array_free(&players[shorter].rows.actors);
    array_free(&players[shorter].rows.actions);
}

bool match_video_lay_out(MatchVideo *film, CaptureSettings size, Error *error)
{
    film->frame_count = end_of(&film->players.items[film->longest]) - film->first_world_frame;
    int count = (int)film->players.count, columns = (int)ceil(sqrt(count));
    int default_width = DEFAULT_WIDTH / MAX(columns, 2) / 32 * 32;
    size = capture_settings_or(size, (CaptureSettings){default_width, default_width * 9 / 16});
    film->columns = columns;
    film->view_width = size.width;
    film->view_height = size.height;
    film->width = MAX(columns * size.width, MATCH_STRIP_WIDTH);
    film->scale = film->width / MATCH_STRIP_WIDTH;
    film->height = howmany(count, columns) * size.height + MATCH_STRIP_HEIGHT * film->scale;
    // H.264 keeps one colour for each 2 by 2 pixels.
    film->width += film->width % 2;
    film->height += film->height % 2;
    return MAX(film->width, film->height) <= SIDE_MAX ||
           error_input(error,
                       "%d views of %dx%d make a video of %dx%d, and the most is %d a side. Give a "
                       "smaller --size",
                       count, size.width, size.height, film->width, film->height, SIDE_MAX);
}

void match_video_free(MatchVideo *film)
{
    array_for_each (player, &film->players)
        episode_free(player);
    array_free(&film->players);
}

// Drawing

typedef struct MatchVideoJob {
    const MatchVideo *film;
    Kills kills;
    Ffmpeg ffmpeg;
} MatchVideoJob;

typedef struct MatchVideoWorker {
    ScenePlayback *stage;
    Renderer *renderer;
    Image view;
    Bytes frame;
} MatchVideoWorker;

static Rect place_of_view(const MatchVideo *film, int index)
{
    int margin = (film->width - film->columns * film->view_width) / 2;
    return (Rect){margin + index % film->columns * film->view_width,
                  index / film->columns * film->view_height, film->view_width, film->view_height};
}

static void paste_view(const MatchVideo *film, MatchVideoWorker *worker, Rect place)
{
    size_t row_bytes = 3 * (size_t)place.width;
    for (int y = 0; y < place.height; y++)
        memcpy(worker->frame.items +
                   3 * ((size_t)(place.y + y) * (size_t)film->width + (size_t)place.x),
               worker->view.rgb + (size_t)y * row_bytes, row_bytes);
}

static bool furnish(const MatchVideo *film, MatchVideoWorker *worker, Error *error)
{
    worker->renderer = renderer_create(render_best_path());
    worker->view = image_create(film->view_width, film->view_height);
    worker->frame.count = 3 * (size_t)film->width * (size_t)film->height;
    worker->frame.items = memory_new(worker->frame.count, 1);
    worker->stage = scene_playback_create(&film->players.items[film->longest], error);
    return worker->stage != NULL;
}

static bool draw_frame(void *context, void *own, size_t index, Error *error)
{
    const MatchVideoJob *shoot = context;
    const MatchVideo *film = shoot->film;
    MatchVideoWorker *worker = own;
    if (!worker->renderer && !furnish(film, worker, error))
        return false;
    int32_t world_frame = film->first_world_frame + (int32_t)index;
    const EpisodeRow *longest = &film->players.items[film->longest].row;
    const Scene *scene =
        scene_playback_seek(worker->stage, world_frame - longest->first_world_frame);
    Overlay pixels = overlay_on(worker->frame.items, film->width, film->height, 1);
    overlay_fill(&pixels, (Rect){0, 0, film->width, film->height}, PANEL_BACKGROUND);

    array_for_each (player, &film->players) {
        Rect place = place_of_view(film, (int)(player - film->players.items));
        int32_t frame = world_frame - player->row.first_world_frame;
        if (frame >= 0 && frame < player->row.frame_count) {
            Camera eye = pawn_camera(&player->rows.frames.items[frame].state);
            renderer_set_version(worker->renderer, player->row.render_version);
            renderer_draw(worker->renderer, scene, eye, &worker->view);
            paste_view(film, worker, place);
        }
        Overlay view = overlay_within(&pixels, place);
        view.scale = MAX(place.width / 320, 1);
        match_overlay_draw_view(&view,
                                (Rect){0, 0, place.width / view.scale, place.height / view.scale},
                                player, frame);
    }
    int strip_height = MATCH_STRIP_HEIGHT * film->scale;
    Overlay strip =
        overlay_within(&pixels, (Rect){0, film->height - strip_height, film->width, strip_height});
    strip.scale = film->scale;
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
    scene_playback_destroy(worker->stage);
    renderer_destroy(worker->renderer);
    image_free(&worker->view);
    array_free(&worker->frame);
}

bool match_video_write(const MatchVideo *film, const char *path, Error *error)
{
    MatchVideoJob shoot = {film};
    if (!ffmpeg_start(&shoot.ffmpeg, film->width, film->height, path, error))
        return false;
    shoot.kills = kills_of(film->players.items, film->players.count);
    Progress progress = progress_start(film->frame_count, "frames");
    bool ok = parallel_run(&(Parallel){(size_t)film->frame_count, &shoot, sizeof(MatchVideoWorker),
                                       draw_frame, send_frame, cleanup, &progress},
                           error);
    array_free(&shoot.kills);
    return ffmpeg_finish(&shoot.ffmpeg, ok, error);
}
