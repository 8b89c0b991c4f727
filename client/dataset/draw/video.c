#include "client/dataset/draw/video.h"

#include "client/dataset/draw/depth_colormap.h"
#include "client/dataset/draw/ffmpeg.h"
#include "client/dataset/draw/frame_images.h"
#include "client/dataset/draw/panel.h"
#include "common/base/text.h"
#include "proto/messages/recording_options.h"

#define DEFAULT_SIZE ((CaptureSettings){640, 360})
#define LABEL_INSET 4
#define LABEL_PADDING 3
#define LEGEND_WIDTH 48

typedef struct VideoJob {
    VideoLayout layout;
    int32_t every; // frames that show the same picture
    Panel panel;
    DepthColormap colormap;
    Bytes frame;
    Ffmpeg ffmpeg;
} VideoJob;

VideoLayout video_layout(CaptureSettings size)
{
    size = capture_settings_or(size, DEFAULT_SIZE);
    int width = MAX(2 * size.width, PANEL_WIDTH), scale = width / PANEL_WIDTH;
    int height = size.height + PANEL_HEIGHT * scale;
    // H.264 keeps one colour for each 2 by 2 pixels.
    return (VideoLayout){width, height + height % 2, size.width, size.height, scale};
}

bool video_check_ffmpeg(Error *error)
{
    return ffmpeg_check(error);
}

// Another engine's images have a size of their own. They are scaled to fit, in their own shape.
static void draw_pictures(VideoJob *video, const Image *image)
{
    VideoLayout layout = video->layout;
    int width = MIN(layout.picture_width, layout.picture_height * image->width / image->height);
    int height = MIN(layout.picture_height, layout.picture_width * image->height / image->width);
    for (int y = 0; y < height; y++) {
        size_t row = (size_t)(y * image->height / height) * (size_t)image->width;
        size_t middle = (size_t)y * (size_t)layout.width + (size_t)layout.width / 2;
        uint8_t *right = video->frame.items + 3 * middle, *left = right - 3 * (size_t)width;
        for (int x = 0; x < width; x++, left += 3, right += 3) {
            size_t pixel = row + (size_t)(x * image->width / width);
            memcpy(left, image->rgb + 3 * pixel, 3);
            depth_colormap_put(&video->colormap, image->depth[pixel], right);
        }
    }
}

// Returns where the text starts.
static Rect draw_label(const Overlay *overlay, int left, const char *text)
{
    Rect box = {left + LABEL_INSET, LABEL_INSET, overlay_text_width(text) + 2 * LABEL_PADDING,
                FONT_GLYPH_HEIGHT + LABEL_PADDING + 1};
    Rect inside = {box.x + LABEL_PADDING, box.y + LABEL_PADDING};
    overlay_fill(overlay, box, rgba8_with_alpha(PANEL_BACKGROUND, 190));
    overlay_text(overlay, inside.x, inside.y, text, PANEL_TEXT);
    return inside;
}

static void draw_labels(const VideoJob *video, const Overlay *overlay, int32_t picture_frame)
{
    static const char BEFORE_LEGEND[] = "depth  0 ";
    char rgb[32] = "RGB", depth[48];
    if (video->every > 1)
        TEXT_FORMAT(rgb, "RGB of frame %d", picture_frame);
    TEXT_FORMAT(depth, "%s%*s %.0f m", BEFORE_LEGEND, LEGEND_WIDTH / FONT_ADVANCE, "",
                DEPTH_RANGE_CM / 100);
    draw_label(overlay, 0, rgb);
    Rect legend = draw_label(overlay, video->layout.width / 2 / video->layout.scale, depth);
    legend.x += overlay_text_width(BEFORE_LEGEND);
    for (int x = 0; x < LEGEND_WIDTH; x++) {
        Color shade = video->colormap.colors[x * DEPTH_COLOR_COUNT / LEGEND_WIDTH];
        overlay_fill(overlay, (Rect){legend.x + x, legend.y, 1, FONT_GLYPH_HEIGHT - 2},
                     (Rgba8){shade.r, shade.g, shade.b, 255});
    }
}

// Over the RGB picture, at the size that it has in a window as large.
static void draw_task(const VideoJob *video, const Overlay *pixels)
{
    VideoLayout layout = video->layout;
    Overlay view = overlay_within(pixels, (Rect){layout.width / 2 - layout.picture_width, 0,
                                                 layout.picture_width, layout.picture_height});
    view.scale = MAX(layout.scale / 2, 1);
    TaskOverlay task =
        frame_history_task_overlay(&video->panel.history, &video->panel.episode->row);
    task_overlay_draw(&task, &view, layout.picture_width / view.scale,
                      layout.picture_height / view.scale);
}

static bool add_picture(void *context, const FrameImage *picture, Error *error)
{
    VideoJob *video = context;
    VideoLayout layout = video->layout;
    Overlay pixels = overlay_on(video->frame.items, layout.width, layout.height, 1);
    Overlay above = overlay_on(pixels.rgb, layout.width, layout.picture_height, layout.scale);
    Overlay below =
        overlay_within(&pixels, (Rect){(layout.width - PANEL_WIDTH * layout.scale) / 2,
                                       layout.picture_height, layout.width, layout.height});
    below.scale = layout.scale;

    FrameRange range = video->panel.range;
    int32_t end = MIN(picture->sim_frame + video->every, range.end);
    for (int32_t sim_frame = MAX(picture->sim_frame, range.first); sim_frame < end; sim_frame++) {
        if (!panel_seek(&video->panel, sim_frame, error))
            return false;
        overlay_fill(&pixels, (Rect){0, 0, layout.width, layout.height}, PANEL_BACKGROUND);
        draw_pictures(video, &picture->image);
        draw_labels(video, &above, picture->sim_frame);
        draw_task(video, &pixels);
        panel_draw(&video->panel, &below);
        if (!ffmpeg_write(&video->ffmpeg, bytes_span(&video->frame), error))
            return false;
    }
    return true;
}

bool video_write(const LoadedEpisode *loaded, FrameRange range, CaptureSettings size,
                 const char *path, Error *error)
{
    const Episode *episode = &loaded->episode;
    VideoLayout layout = video_layout(size);
    bool is_ours = !episode_is_foreign(&episode->row);
    CaptureSettings settings =
        is_ours ? (CaptureSettings){layout.picture_width, layout.picture_height, 1}
                : episode->row.setup.capture;
    VideoJob video = {layout, settings.every};
    ImageRequest request = {loaded,
                            settings,
                            SENSORS_STORED,
                            .always_draw = is_ours,
                            .omit_files = true,
                            .context = &video,
                            .take = add_picture};
    if (!frame_images_can_run(&request, error) ||
        !ffmpeg_start(&video.ffmpeg, VIDEO_FOR_VIEWING(layout.width, layout.height), path, error))
        return false;

    // Another engine's picture may be from before the range.
    request.range = (FrameRange){range.first - range.first % settings.every, range.end};
    Progress progress = progress_start((int64_t)frame_images_request_count(&request), "images");
    request.progress = &progress;
    depth_colormap_init(&video.colormap);
    video.frame.count = 3 * (size_t)layout.width * (size_t)layout.height;
    video.frame.items = memory_new(video.frame.count, 1);
    bool ok = panel_init(&video.panel, episode, range, error) && frame_images_run(&request, error);
    panel_free(&video.panel);
    array_free(&video.frame);
    return ffmpeg_finish(&video.ffmpeg, ok, error);
}
