#include "client/play/hud.h"

#include <stdarg.h>
#include <stdio.h>

#include "client/lib/client.h"
#include "common/base/text.h"

// In dots. The screen has at least this many, unless it has fewer pixels.
#define LAYOUT_WIDTH 640
#define LAYOUT_HEIGHT 360
#define MARGIN 4
#define PADDING 4
#define SCORE_GAP 2
#define BOX_PADDING 10
#define HEADLINE_HEIGHT (2 * FONT_LINE_HEIGHT + 2)
#define DETAIL_COLUMNS 72
#define LABEL_COLUMNS 13
#define CLOCK_WARNING_S 10
#define HURT_WIDTH 28
#define HURT_COLOR ((Rgba8){230, 30, 20, 255})

typedef struct Layout {
    Overlay overlay;
    int width, height;
} Layout;

void hud_add(HudLines *lines, Rgba8 text_color, const char *format, ...)
{
    if (lines->count == HUD_LINES_MAX)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(lines->items[lines->count].text, HUD_LINE_SIZE, format, arguments);
    va_end(arguments);
    lines->items[lines->count++].text_color = text_color;
}

void hud_add_shots(Hud *hud, const SimtraceState *state, const Scene *scene)
{
    hud_add(&hud->left, HUD_TEXT, "shots %d", state->shots_fired);
    const Actor *actor = scene_actor(scene, state->last_shot_actor);
    if (actor) {
        hud_add(&hud->left, actor->flags & ACTOR_TARGET ? HUD_GOOD : HUD_TEXT, "last shot: hit %s",
                actor->name);
    } else if (state->last_shot_actor != ACTOR_NONE) {
        hud_add(&hud->left, HUD_TEXT, "last shot: hit");
    } else if (state->shots_fired > 0) {
        hud_add(&hud->left, HUD_DIM, "last shot: miss");
    }
}

// The colour of its pawns' bodies, made light enough to read.
static Rgba8 team_color(const Snapshot *snapshot, int32_t team, const Scene *scene)
{
    array_for_each (pawn, &snapshot->pawns) {
        const Actor *body = scene_actor(scene, pawn->body);
        if (pawn->team != team || !body)
            continue;
        Color color = body->material.color;
        return (Rgba8){(uint8_t)(85 + color.r * 2 / 3), (uint8_t)(85 + color.g * 2 / 3),
                       (uint8_t)(85 + color.b * 2 / 3), 255};
    }
    return HUD_TEXT;
}

void hud_add_scores(Hud *hud, const Snapshot *snapshot, PawnId pawn, const Scene *scene)
{
    int32_t teams = 0;
    array_for_each (each, &snapshot->pawns) {
        teams = MAX(teams, each->team);
        if (each->id == pawn && each->team > 0)
            hud_add(&hud->bottom_left, team_color(snapshot, each->team, scene), "team %d",
                    each->team);
        if (each->id == pawn && (each->health > 0 || each->team > 0))
            hud_add(&hud->bottom_left, HUD_TEXT, "health %d", each->health);
    }
    for (int32_t team = 1; team <= TEAMS_MAX; team++)
        if (team <= teams || snapshot->scores[team - 1] != 0)
            hud_add(&hud->scores, team_color(snapshot, team, scene), "%d",
                    snapshot->scores[team - 1]);
}

void hud_add_clock(Hud *hud, int32_t frames_left)
{
    int32_t left_s = (MAX(frames_left, 0) + FRAMES_PER_SECOND - 1) / FRAMES_PER_SECOND;
    hud_add(&hud->scores, left_s <= CLOCK_WARNING_S ? HUD_WARNING : HUD_TEXT, "%d:%02d",
            left_s / 60, left_s % 60);
}

void hud_add_task(Hud *hud, const SimtraceSeat *seat)
{
    if (!seat->task)
        return;
    hud->task.observations = &seat->task->observations;
    hud->task.values = &seat->task->values;
}

Ending hud_ending_of(const SimtraceSeat *seat)
{
    Ending ending = {.success = seat->closed.success};
    ending_set_name(&ending, seat->closed.end_reason);
    return ending;
}

void hud_add_connection(Hud *hud, int ping_ms, int32_t filled_frames)
{
    if (ping_ms < 0)
        hud_add(&hud->right, HUD_WARNING, "no connection");
    else
        hud_add(&hud->right, HUD_TEXT, "ping %d ms", ping_ms);
    if (filled_frames > 0)
        hud_add(&hud->right, HUD_WARNING, "%d frame%s filled", filled_frames,
                text_plural(filled_frames));
}

static void draw_corner(const Layout *layout, const HudLines *lines, bool is_right, bool is_bottom)
{
    if (lines->count == 0)
        return;
    int width = 0;
    for (int i = 0; i < lines->count; i++)
        width = MAX(width, overlay_text_width(lines->items[i].text) + 2 * PADDING);
    Rect box = {is_right ? layout->width - MARGIN - width : MARGIN, MARGIN, width,
                lines->count * FONT_LINE_HEIGHT + PADDING};
    if (is_bottom)
        box.y = layout->height - MARGIN - box.height;
    overlay_fill(&layout->overlay, box, rgba8_with_alpha(SCREEN_BACKGROUND, 170));
    for (int i = 0; i < lines->count; i++)
        overlay_text(&layout->overlay, box.x + PADDING, box.y + PADDING + i * FONT_LINE_HEIGHT,
                     lines->items[i].text, lines->items[i].text_color);
}

static void draw_scores(const Layout *layout, const HudLines *scores)
{
    int width = -SCORE_GAP;
    for (int i = 0; i < scores->count; i++)
        width += overlay_text_width(scores->items[i].text) + 2 * PADDING + SCORE_GAP;
    Rect box = {(layout->width - width) / 2, MARGIN / 2, 0, FONT_LINE_HEIGHT + 2};
    for (int i = 0; i < scores->count; i++, box.x += box.width + SCORE_GAP) {
        const char *text = scores->items[i].text;
        box.width = overlay_text_width(text) + 2 * PADDING;
        overlay_fill(&layout->overlay, box, rgba8_with_alpha(SCREEN_BACKGROUND, 200));
        overlay_text(&layout->overlay, box.x + PADDING, box.y + 3, text,
                     scores->items[i].text_color);
    }
}

static void draw_hurt(const Layout *layout, double hurt)
{
    for (int i = 0; hurt > 0 && i < HURT_WIDTH; i++)
        overlay_outline(
            &layout->overlay, (Rect){i, i, layout->width - 2 * i, layout->height - 2 * i},
            rgba8_with_alpha(HURT_COLOR, (uint8_t)(220 * hurt * (HURT_WIDTH - i) / HURT_WIDTH)));
}

// In pixels, to be centred exactly. The dark edge keeps it visible against the sky.
static void draw_crosshair(const Image *image, int height, int scale)
{
    Overlay pixels = overlay_on(image->rgb, image->width, height, 1);
    int x = image->width / 2, y = height / 2, half = (scale + 1) / 2;
    int gap = 2 * scale, arm = 4 * scale;
    const Rect arms[] = {
        {x - gap - arm, y - half, arm, 2 * half},
        {x + gap, y - half, arm, 2 * half},
        {x - half, y - gap - arm, 2 * half, arm},
        {x - half, y + gap, 2 * half, arm},
    };
    for (const Rect *rect = arms; rect < arms + COUNT_OF(arms); rect++) {
        overlay_outline(&pixels,
                        (Rect){rect->x - 1, rect->y - 1, rect->width + 2, rect->height + 2},
                        rgba8_with_alpha(SCREEN_BACKGROUND, 170));
        overlay_fill(&pixels, *rect, HUD_TEXT);
    }
}

Bytes hud_to_ascii(const char *text)
{
    static const char LATIN[] = "AAAAAAECEEEEIIIIDNOOOOOxOUUUUYTsaaaaaaeceeeeiiiidnooooo/ouuuuyty";
    static const char *const MARKS[][2] = {
        {"‘", "'"}, {"’", "'"}, {"“", "\""}, {"”", "\""},  {"„", "\""},  {"«", "\""},  {"»", "\""},
        {"–", "-"}, {"—", "-"}, {"•", "*"},  {"…", "..."}, {"€", "EUR"}, {"£", "GBP"}, {"ß", "ss"},
    };
    Bytes plain = {0};
    while (*text) {
        uint8_t first = (uint8_t)text[0];
        char letter[2] = {(char)(first < 0x80 ? first : first == 0xc3 ? LATIN[text[1] & 63] : '?')};
        const char *stand_in = letter;
        for (size_t i = 0; first >= 0x80 && i < COUNT_OF(MARKS); i++)
            if (strncmp(text, MARKS[i][0], strlen(MARKS[i][0])) == 0)
                stand_in = MARKS[i][1];
        bytes_append_text(&plain, stand_in);
        for (text++; (*text & 0xc0) == 0x80;)
            text++;
    }
    array_push(&plain, '\0');
    return plain;
}

static size_t count_question_marks(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '?';
    return count;
}

bool hud_can_show(const char *text)
{
    Bytes plain = hud_to_ascii(text);
    bool is_whole = count_question_marks((char *)plain.items) == count_question_marks(text);
    array_free(&plain);
    return is_whole;
}

static void add_wrapped(HudLines *lines, Rgba8 text_color, const char *whole, size_t columns)
{
    Bytes plain = hud_to_ascii(whole ? whole : "");
    for (const char *text = (char *)plain.items; *text;) {
        size_t length = strlen(text);
        if (length > columns) {
            const char *space = memrchr(text, ' ', columns + 1);
            length = space && space > text ? (size_t)(space - text) : columns;
        }
        hud_add(lines, text_color, "%.*s", (int)length, text);
        text += length + (text[length] == ' ');
    }
    array_free(&plain);
}

static void draw_key_help(const Overlay *box, const Screen *screen, const KeyHelp *help, int y)
{
    int x = BOX_PADDING;
    for (size_t i = 0; i < COUNT_OF(help->buttons) && help->buttons[i]; i++) {
        const char *label = screen->key_labels[help->buttons[i]];
        overlay_text(box, x, y, label, HUD_WARNING);
        x += overlay_text_width(label) + FONT_ADVANCE + 1;
    }
    Bytes does = hud_to_ascii(help->does);
    overlay_text(box, BOX_PADDING + LABEL_COLUMNS * FONT_ADVANCE, y, (char *)does.items, HUD_TEXT);
    array_free(&does);
}

static void draw_box(const Layout *layout, const Hud *hud, const Screen *screen)
{
    int room = (layout->width - 2 * BOX_PADDING) / FONT_ADVANCE;
    size_t columns = (size_t)MAX(MIN(room, DETAIL_COLUMNS), 1);
    HudLines detail = {0};
    add_wrapped(&detail, HUD_GOAL, hud->goal, columns);
    add_wrapped(&detail, HUD_TEXT, hud->detail, columns);
    int width = hud->headline ? 2 * overlay_text_width(hud->headline) : 0, rows = detail.count;
    for (int i = 0; i < detail.count; i++)
        width = MAX(width, overlay_text_width(detail.items[i].text));
    for (const KeyHelp *help = hud->keys; help && help->does; help++, rows++)
        width = MAX(width, LABEL_COLUMNS * FONT_ADVANCE + overlay_text_width(help->does));
    int y = BOX_PADDING + (hud->headline ? HEADLINE_HEIGHT : 0);
    Rect place = {.width = width + 2 * BOX_PADDING,
                  .height = y + rows * FONT_LINE_HEIGHT + BOX_PADDING - 4};
    place.x = (layout->width - place.width) / 2;
    place.y = (layout->height - place.height) / 2;
    overlay_fill(&layout->overlay, place, rgba8_with_alpha(SCREEN_BACKGROUND, 215));

    Overlay box = overlay_within(&layout->overlay, place), large = box;
    large.scale *= 2;
    if (hud->headline)
        overlay_text(&large, BOX_PADDING / 2, BOX_PADDING / 2, hud->headline, HUD_TEXT);
    for (int i = 0; i < detail.count; i++, y += FONT_LINE_HEIGHT)
        overlay_text(&box, BOX_PADDING, y, detail.items[i].text, detail.items[i].text_color);
    for (const KeyHelp *help = hud->keys; help && help->does; help++, y += FONT_LINE_HEIGHT)
        draw_key_help(&box, screen, help, y);
}

void hud_draw(const Hud *hud, const Screen *screen, int height)
{
    const Image *image = &screen->image;
    int scale = MAX(MIN(image->width / LAYOUT_WIDTH, image->height / LAYOUT_HEIGHT), 1);
    Layout layout = {overlay_on(image->rgb, image->width, height, scale), image->width / scale,
                     height / scale};
    Layout large = {layout.overlay, layout.width / 2, layout.height / 2};
    large.overlay.scale *= 2;
    draw_hurt(&layout, hud->hurt);
    draw_corner(&layout, &hud->left, false, false);
    draw_corner(&layout, &hud->right, true, false);
    draw_corner(&large, &hud->bottom_left, false, true);
    draw_corner(&large, &hud->bottom_right, true, true);
    draw_scores(&large, &hud->scores);
    task_overlay_draw(&hud->task, &layout.overlay, layout.width, layout.height);
    if (hud->headline || hud->detail || hud->keys)
        draw_box(&layout, hud, screen);
    else if (hud->has_crosshair)
        draw_crosshair(image, height, scale);
}
