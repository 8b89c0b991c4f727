#include "client/dataset/draw/match_overlay.h"

#include <inttypes.h>

#include "common/base/text.h"

#define LINE_HEIGHT (FONT_GLYPH_HEIGHT + 2)
#define KILLS_X 400
// A shot or damage lasts one frame, which is too short to see.
#define HIGHLIGHT_FRAMES 4

static const Rgba8 DIM = {146, 155, 170, 255}, ALARM = {255, 72, 56, 255};

static Rgba8 team_color(int32_t team)
{
    static const Rgba8 COLORS[] = {
        {255, 128, 112, 255}, {112, 176, 255, 255}, {104, 220, 140, 255}, {255, 208, 80, 255}};
    return team > 0 ? COLORS[(size_t)(team - 1) % COUNT_OF(COLORS)] : PANEL_TEXT;
}

static void add_kill(KillFeed *feed, Kill kill)
{
    feed->latest[feed->count++ % KILL_FEED_LINES] = kill;
}

void kill_feed_add_frame(KillFeed *feed, const EpisodeRow *player, const FrameView *view)
{
    for (size_t i = 0; i < view->event_count; i++) {
        const EventRow *event = &view->events[i];
        if (event->victim > 0 && text_equal(event->event, "kill"))
            add_kill(feed, (Kill){player->first_world_frame + event->sim_frame, player->pawn,
                                  event->victim - 1, player->team});
    }
}

void kill_feed_append(KillFeed *feed, const KillFeed *later)
{
    int64_t unlisted = MAX(later->count - KILL_FEED_LINES, 0);
    feed->count += unlisted;
    for (int64_t i = unlisted; i < later->count; i++)
        add_kill(feed, later->latest[i % KILL_FEED_LINES]);
}

bool player_starts_with_health(const Episode *player, bool *has_health, Error *error)
{
    FrameCursor cursor = {player};
    FrameView view = {0};
    bool ok = player->row.frame_count == 0 || frame_cursor_seek(&cursor, 0, &view, error);
    *has_health = view.frame && view.frame->health;
    frame_cursor_free(&cursor);
    return ok;
}

PlayerLabel player_label(const EpisodeRow *player, const FrameRow *frame, bool starts_with_health)
{
    char team[24] = "", health[24] = "";
    if (player->team)
        TEXT_FORMAT(team, "  team %d", player->team);
    if (frame && (starts_with_health || frame->health))
        TEXT_FORMAT(health, "  health %d", frame->health);
    PlayerLabel label;
    TEXT_FORMAT(label.text, "pawn %d%s%s", player->pawn, team, health);
    return label;
}

// The crosshair lights up with a shot, and the edge with damage.
static void draw_action(const Overlay *overlay, Rect view, const FrameHistory *history)
{
    bool has_fired = false, is_hurt = false;
    for (int age = 0; age < HIGHLIGHT_FRAMES && age + 1 < history->count; age++) {
        has_fired |= history->rows[age].action.fire;
        is_hurt |= history->rows[age].health < history->rows[age + 1].health;
    }
    int x = view.width / 2, y = view.height / 2, arm = has_fired ? 4 : 2;
    overlay_line(overlay, x - arm, y, x + arm, y, has_fired ? ALARM : PANEL_TEXT);
    overlay_line(overlay, x, y - arm, x, y + arm, has_fired ? ALARM : PANEL_TEXT);
    for (int inset = 1; is_hurt && inset <= 3; inset++)
        overlay_outline(
            overlay, (Rect){inset, inset, view.width - 2 * inset, view.height - 2 * inset}, ALARM);
}

void match_overlay_draw_view(const Overlay *overlay, Rect view, const EpisodeRow *player,
                             bool starts_with_health, int32_t sim_frame,
                             const FrameHistory *history)
{
    if (history) {
        draw_action(overlay, view, history);
        TaskOverlay task = frame_history_task_overlay(history, player);
        task.health = 0; // the label has it
        task_overlay_draw(&task, overlay, view.width, view.height);
    } else {
        const char *absence = sim_frame < 0 ? "has not joined yet" : "has left";
        overlay_text(overlay, (view.width - overlay_text_width(absence)) / 2, view.height / 2,
                     absence, DIM);
    }
    PlayerLabel label = player_label(player, history ? history->rows : NULL, starts_with_health);
    overlay_outline(overlay, view, PANEL_BACKGROUND);
    overlay_fill(overlay, (Rect){0, 0, overlay_text_width(label.text) + 8, LINE_HEIGHT + 3},
                 rgba8_with_alpha(PANEL_BACKGROUND, 220));
    overlay_text(overlay, 4, 3, label.text, team_color(player->team));
}

void match_overlay_draw_strip(const Overlay *overlay, const char *match_id, const KillFeed *kills,
                              int32_t since_frame, int32_t world_frame)
{
    char text[96], since[32] = "";
    if (since_frame > 0)
        TEXT_FORMAT(since, " since frame %d", since_frame);
    TEXT_FORMAT(text, "world frame %d  %.2f s  %" PRId64 " kill%s%s", world_frame,
                (double)world_frame / FRAMES_PER_SECOND, kills->count, text_plural(kills->count),
                since);
    overlay_text(overlay, PANEL_MARGIN, 4, match_id, DIM);
    overlay_text(overlay, PANEL_MARGIN, 4 + LINE_HEIGHT, text, PANEL_TEXT);
    int shown = (int)MIN(kills->count, KILL_FEED_LINES);
    for (int line = 0; line < shown; line++) {
        const Kill *kill = &kills->latest[(kills->count - shown + line) % KILL_FEED_LINES];
        TEXT_FORMAT(text, "%6.2f s  pawn %d killed pawn %d",
                    (double)kill->world_frame / FRAMES_PER_SECOND, kill->killer, kill->victim);
        overlay_text(overlay, KILLS_X, 4 + line * LINE_HEIGHT, text, team_color(kill->team));
    }
}
