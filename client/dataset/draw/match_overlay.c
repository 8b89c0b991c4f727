#include "client/dataset/draw/match_overlay.h"

#include "common/base/text.h"

#define LINE_HEIGHT (FONT_GLYPH_HEIGHT + 2)
#define KILLS_X 400
#define KILL_LINES 4
// A shot or damage lasts one frame, which is too short to see.
#define HIGHLIGHT_FRAMES 4

static const Rgba8 DIM = {146, 155, 170, 255}, ALARM = {255, 72, 56, 255};

static Rgba8 team_color(int32_t team)
{
    static const Rgba8 COLORS[] = {
        {255, 128, 112, 255}, {112, 176, 255, 255}, {104, 220, 140, 255}, {255, 208, 80, 255}};
    return team > 0 ? COLORS[(size_t)(team - 1) % COUNT_OF(COLORS)] : PANEL_TEXT;
}

static int compare_kills(const void *first, const void *second)
{
    const Kill *a = first, *b = second;
    return a->world_frame != b->world_frame ? a->world_frame - b->world_frame
                                            : a->killer - b->killer;
}

Kills kills_of(const Episode *players, size_t count)
{
    Kills kills = {0};
    for (const Episode *player = players; player < players + count; player++)
        array_for_each (event, &player->rows.events)
            if (event->victim && text_equal(event->event, "kill"))
                array_push(&kills, (Kill){player->row.first_world_frame + event->sim_frame,
                                          player->row.pawn, event->victim - 1, player->row.team});
    if (kills.count > 0)
        qsort(kills.items, kills.count, sizeof(Kill), compare_kills);
    return kills;
}

PlayerLabel player_label(const Episode *player, int32_t sim_frame)
{
    const FrameRows *frames = &player->rows.frames;
    char team[24] = "", health[24] = "";
    if (player->row.team)
        TEXT_FORMAT(team, "  team %d", player->row.team);
    if ((size_t)sim_frame < frames->count &&
        (frames->items[0].health || frames->items[sim_frame].health))
        TEXT_FORMAT(health, "  health %d", frames->items[sim_frame].health);
    PlayerLabel label;
    TEXT_FORMAT(label.text, "pawn %d%s%s", player->row.pawn, team, health);
    return label;
}

// The crosshair lights up with a shot, and the edge with damage.
static void draw_action(const Overlay *overlay, Rect view, const FrameRow *now)
{
    bool has_fired = false, is_hurt = false;
    for (int age = 0; age < HIGHLIGHT_FRAMES && age < now->sim_frame; age++) {
        has_fired |= now[-age].action.fire;
        is_hurt |= now[-age].health < now[-age - 1].health;
    }
    int x = view.width / 2, y = view.height / 2, arm = has_fired ? 4 : 2;
    overlay_line(overlay, x - arm, y, x + arm, y, has_fired ? ALARM : PANEL_TEXT);
    overlay_line(overlay, x, y - arm, x, y + arm, has_fired ? ALARM : PANEL_TEXT);
    for (int inset = 1; is_hurt && inset <= 3; inset++)
        overlay_outline(
            overlay, (Rect){inset, inset, view.width - 2 * inset, view.height - 2 * inset}, ALARM);
}

void match_overlay_draw_view(const Overlay *overlay, Rect view, const Episode *player,
                             int32_t sim_frame)
{
    if (sim_frame >= 0 && sim_frame < player->row.frame_count) {
        draw_action(overlay, view, &player->rows.frames.items[sim_frame]);
    } else {
        const char *absence = sim_frame < 0 ? "has not joined yet" : "has left";
        overlay_text(overlay, (view.width - overlay_text_width(absence)) / 2, view.height / 2,
                     absence, DIM);
    }
    PlayerLabel label = player_label(player, sim_frame);
    overlay_outline(overlay, view, PANEL_BACKGROUND);
    overlay_fill(overlay, (Rect){0, 0, overlay_text_width(label.text) + 8, LINE_HEIGHT + 3},
                 rgba8_with_alpha(PANEL_BACKGROUND, 220));
    overlay_text(overlay, 4, 3, label.text, team_color(player->row.team));
}

void match_overlay_draw_strip(const Overlay *overlay, const char *match_id, const Kills *kills,
                              int32_t world_frame)
{
    size_t count = 0;
    while (count < kills->count && kills->items[count].world_frame <= world_frame)
        count++;
    char text[96];
    TEXT_FORMAT(text, "world frame %d  %.2f s  %zu kill%s", world_frame,
                (double)world_frame / FRAMES_PER_SECOND, count, text_plural((int64_t)count));
    overlay_text(overlay, PANEL_MARGIN, 4, match_id, DIM);
    overlay_text(overlay, PANEL_MARGIN, 4 + LINE_HEIGHT, text, PANEL_TEXT);
    size_t shown = MIN(count, KILL_LINES);
    for (size_t line = 0; line < shown; line++) {
        const Kill *kill = &kills->items[count - shown + line];
        TEXT_FORMAT(text, "%6.2f s  pawn %d killed pawn %d",
                    (double)kill->world_frame / FRAMES_PER_SECOND, kill->killer, kill->victim);
        overlay_text(overlay, KILLS_X, 4 + (int)line * LINE_HEIGHT, text, team_color(kill->team));
    }
}
