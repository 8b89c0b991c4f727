#include "client/play/watch/playback.h"

#include <inttypes.h>

#include "client/dataset/draw/match_overlay.h"
#include "client/dataset/read/catalog.h"
#include "client/dataset/read/episode_filter.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"

// Loading an episode, or a stall, should skip nothing.
#define ELAPSED_MAX_S 0.25
// The panel's dots are as large as the width allows, while it takes at most this share of the rows.
#define PANEL_HEIGHT_DIVISOR 4

static const KeyHelp KEYS[] = {
    {"pause or play", {BUTTON_SPACE}},
    {"one frame back, forward", {BUTTON_COMMA, BUTTON_PERIOD}},
    {"one second back, forward", {BUTTON_LEFT, BUTTON_RIGHT}},
    {"first, last frame", {BUTTON_HOME, BUTTON_END}},
    {"on the panel: go to that moment", {BUTTON_MOUSE}},
    {"slower, faster", {BUTTON_DOWN, BUTTON_UP}},
    {"previous, next episode", {BUTTON_P, BUTTON_N}},
    {"next player; with Shift, previous", {BUTTON_TAB}},
    {0},
};

bool playback_load(Playback *playback, size_t index)
{
    playback->index = index;
    playback->frame = 0;
    playback->episodes++;
    return episode_cursor_load(&playback->cursor, playback->source,
                               playback->source->names.items[index]);
}

void playback_free(Playback *playback)
{
    episode_cursor_free(&playback->cursor);
    sqlite3_close(playback->catalog);
}

static int32_t last_frame(const Playback *playback)
{
    const EpisodeCursor *cursor = &playback->cursor;
    return cursor->fault.kind == ERROR_NONE ? cursor->loaded.episode.row.frame_count - 1 : 0;
}

static void seek(Playback *playback, double frame)
{
    playback->frame = floor(clamp(frame, 0, last_frame(playback)));
}

static bool is_at_end(const Playback *playback)
{
    return playback->frame == last_frame(playback);
}

static void toggle_pause(Playback *playback)
{
    playback->is_paused = !playback->is_paused && !is_at_end(playback);
    seek(playback, is_at_end(playback) ? 0 : playback->frame);
}

static void change_episode(Playback *playback, bool is_forward)
{
    size_t count = playback->source->names.count;
    playback_load(playback, (playback->index + (is_forward ? 1 : count - 1)) % count);
}

// An unreadable episode is reported when it is loaded.
// Goes to the same moment in the next chosen episode of the match that is under way then.
static void change_player(Playback *playback, bool is_forward)
{
    const Source *source = playback->source;
    const EpisodeRow *row = &playback->cursor.loaded.episode.row;
    double world_frame = row->first_world_frame + playback->frame;
    StringList players = {0};
    Error error;
    if (!playback->catalog)
        playback->catalog = catalog_open(source, (CatalogRequest){0}, &error);
    if (!playback->catalog ||
        !episode_filter_of_players(playback->catalog, row, (int32_t)world_frame, &players, &error))
        log_line("%s", error.message);
    for (size_t i = 0; i + 1 < players.count; i++) {
        size_t index =
            string_list_find(&source->names, players.items[is_forward ? i : players.count - 2 - i]);
        if (index == source->names.count)
            continue;
        if (playback_load(playback, index))
            playback->frame = world_frame - row->first_world_frame;
        break;
    }
    string_list_free(&players);
}

static void press(Playback *playback, Button button)
{
    if (button == BUTTON_COMMA || button == BUTTON_PERIOD) {
        playback->is_paused = true;
        seek(playback, playback->frame + (button == BUTTON_PERIOD ? 1 : -1));
    } else if (button == BUTTON_LEFT || button == BUTTON_RIGHT) {
        seek(playback, playback->frame + (button == BUTTON_RIGHT ? 1 : -1) * FRAMES_PER_SECOND);
    } else if (button == BUTTON_HOME || button == BUTTON_END) {
        seek(playback, button == BUTTON_END ? last_frame(playback) : 0);
    } else if (button == BUTTON_DOWN || button == BUTTON_UP) {
        playback->speed = clamp(playback->speed * (button == BUTTON_UP ? 2 : 0.5),
                                PLAYBACK_SPEED_MIN, PLAYBACK_SPEED_MAX);
    } else if (button == BUTTON_P || button == BUTTON_N) {
        change_episode(playback, button == BUTTON_N);
    } else if (button == BUTTON_TAB) {
        change_player(playback, !playback->viewer->held[BUTTON_SHIFT]);
    }
}

static void drag(Playback *playback, const InputEvent *input_event)
{
    Rect timeline = playback->timeline;
    if (input_event->button == BUTTON_MOUSE || input_event->kind == INPUT_EVENT_FOCUS_LOST)
        playback->is_dragging = input_event->kind == INPUT_EVENT_PRESS &&
                                input_event->y >= timeline.y && !playback->viewer->is_free;
    playback->is_dragging &= timeline.width > 0;
    if (playback->is_dragging &&
        (input_event->button == BUTTON_MOUSE || input_event->kind == INPUT_EVENT_MOTION))
        seek(playback,
             (last_frame(playback) + 1.0) * (input_event->x - timeline.x) / timeline.width);
}

void playback_handle_input(Playback *playback, const InputEvent *input_event)
{
    viewer_handle_input(playback->viewer, input_event);
    drag(playback, input_event);
    if (input_event->kind == INPUT_EVENT_PRESS && input_event->button == BUTTON_SPACE)
        toggle_pause(playback);
    else if (input_event->kind == INPUT_EVENT_PRESS || input_event->kind == INPUT_EVENT_REPEAT)
        press(playback, input_event->button);
}

static void advance(Playback *playback, int64_t now_ns)
{
    double elapsed_s = lesser((double)(now_ns - playback->drawn_ns) / NS_PER_S, ELAPSED_MAX_S);
    if (playback->drawn_ns != 0 && !playback->is_paused && !playback->is_dragging)
        playback->frame += elapsed_s * playback->speed * FRAMES_PER_SECOND;
    playback->drawn_ns = now_ns;
    playback->frame = lesser(playback->frame, last_frame(playback));
}

// Returns how many rows it leaves above.
static int draw_panel(Playback *playback, const Image *image)
{
    int scale = MIN(MAX(image->width / PANEL_WIDTH, 1),
                    image->height / (PANEL_HEIGHT * PANEL_HEIGHT_DIVISOR));
    if (playback->viewer->hides_hud || scale == 0)
        return image->height;
    Rect place = {(image->width - PANEL_WIDTH * scale) / 2, image->height - PANEL_HEIGHT * scale,
                  image->width, PANEL_HEIGHT * scale};
    place.x = MAX(place.x, 0);
    Overlay all = overlay_on(image->rgb, image->width, image->height, 1);
    overlay_fill(&all, (Rect){0, place.y, image->width, place.height}, PANEL_BACKGROUND);
    Overlay panel = overlay_within(&all, place);
    panel.scale = scale;
    panel_draw(&playback->cursor.panel, &panel);
    playback->timeline =
        (Rect){place.x + PANEL_MARGIN * scale, place.y, PANEL_TIMELINE_WIDTH * scale, place.height};
    return place.y;
}

static void draw_stored_image(Playback *playback, Screen *screen, Hud *hud, int height)
{
    EpisodeCursor *cursor = &playback->cursor;
    const Image *image = episode_cursor_image(cursor, (int32_t)playback->frame);
    if (!image) {
        hud->detail = cursor->image_fault.message;
    } else if (viewer_draw_image(playback->viewer, screen, image, height)) {
        hud_add(&hud->left, HUD_DIM, "stored image of frame %d; no free camera",
                cursor->image_frame);
    } else {
        hud->headline = SENSORS[playback->viewer->sensor].name;
        hud->detail = "Another engine recorded this episode, so only rgb and depth can be shown.";
    }
}

// Returns how many rows the view has.
static int draw_episode(Playback *playback, Screen *screen, Hud *hud, InterpolatedView view,
                        int64_t now_ns)
{
    EpisodeCursor *cursor = &playback->cursor;
    const EpisodeRow *row = &cursor->loaded.episode.row;
    int32_t frame = (int32_t)playback->frame;
    hud_add(&hud->left, HUD_TEXT, "%s  seed %" PRId64 "  frame %d of %d",
            MODE_NAMES[row->setup.mode], row->setup.seed, frame, row->frame_count);
    hud_add(&hud->left, playback->is_paused ? HUD_WARNING : HUD_TEXT, "%s  speed %gx",
            is_at_end(playback)   ? "ended"
            : playback->is_paused ? "paused"
                                  : "playing",
            playback->speed);
    const FrameRow *now = &cursor->panel.history.rows[0];
    if (episode_is_shared(&cursor->loaded.episode))
        hud_add(&hud->left, HUD_TEXT, "%s  world frame %d",
                player_label(row, now, cursor->starts_with_health).text,
                row->first_world_frame + frame);
    else if (now->health)
        hud_add(&hud->left, HUD_TEXT, "health %d", now->health);
    if (frame < row->branch_frame)
        hud_add(&hud->left, HUD_WARNING, "copied from its parent, until frame %d",
                row->branch_frame);
    hud->has_crosshair = true;
    hud->task = frame_history_task_overlay(&cursor->panel.history, row);
    hud->task.health = 0; // it has its line above

    int height = draw_panel(playback, &screen->image);
    if (view.scene)
        viewer_draw_world(playback->viewer, screen, &view, row->spec.camera, height, now_ns);
    else
        draw_stored_image(playback, screen, hud, height);
    return height;
}

void playback_draw(Playback *playback, Screen *screen, int64_t now_ns)
{
    EpisodeCursor *cursor = &playback->cursor;
    const StringList *names = &playback->source->names;
    advance(playback, now_ns);
    playback->timeline = (Rect){0};
    InterpolatedView view = {0};
    bool needs_next = SENSORS[playback->viewer->sensor].needs_later_moment;
    bool can_show = cursor->fault.kind == ERROR_NONE &&
                    episode_cursor_seek(cursor, playback->frame, needs_next, &view);
    if (!view.scene) {
        playback->viewer->is_free = false;
        screen_clear(screen, INT64_MAX);
    }

    Hud hud = {0};
    char state[48] = "cannot be shown";
    int height = screen->image.height;
    hud_add(&hud.right, HUD_TEXT, "episode %zu of %zu", playback->index + 1, names->count);
    if (can_show) {
        height = draw_episode(playback, screen, &hud, view, now_ns);
        if (playback->is_paused || is_at_end(playback))
            TEXT_FORMAT(state, "frame %d", (int)playback->frame);
        else
            TEXT_FORMAT(state, "playing at %gx", playback->speed);
    } else {
        hud.headline = "This episode cannot be shown";
        hud.detail = cursor->fault.message;
    }
    TEXT_FORMAT(screen->title, "SimTrace: %s, %s", names->items[playback->index], state);
    text_make_printable(screen->title);
    viewer_draw_hud(playback->viewer, screen, &hud, KEYS, height);
}
