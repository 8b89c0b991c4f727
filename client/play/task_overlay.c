#include "client/play/task_overlay.h"

#include "client/play/hud.h"
#include "common/base/text.h"
#include "common/image/unifont.h"

// In dots.
#define MARGIN 4
#define PADDING 4
#define RESULT_TOP 30
#define OBSERVATIONS_TOP 62

#define NUMBERS_SHOWN_MAX 8
// The caption leaves the bottom corners free, and takes smaller letters until it fits.
#define CAPTION_WIDTH_PERCENT 52
#define CAPTION_HEIGHT_PERCENT 22

#define BACKGROUND rgba8_with_alpha(SCREEN_BACKGROUND, 200)

// The caption

// In the built-in font, or if the text needs it, in Unifont.
typedef struct Caption {
    const char *text;
    bool is_unifont;
    int line_height;
} Caption;

// The text is valid UTF-8.
static uint32_t next_code_point(const char **text)
{
    uint32_t code_point = (uint8_t) * (*text)++;
    if (code_point >= 0x80)
        code_point &= code_point >= 0xf0 ? 0x07 : code_point >= 0xe0 ? 0x0f : 0x1f;
    while ((**text & 0xc0) == 0x80)
        code_point = code_point << 6 | ((uint8_t) * (*text)++ & 0x3f);
    return code_point;
}

typedef struct CaptionLine {
    const char *end;
    int width;
} CaptionLine;

// Breaks at the last space that fits, or else within the word, as Chinese and Japanese need.
static CaptionLine measure_line(const Caption *caption, const char *text, int width_max)
{
    CaptionLine line = {text}, at_space = {NULL};
    while (*line.end) {
        const char *next = line.end;
        uint32_t code_point = next_code_point(&next);
        if (code_point == ' ')
            at_space = (CaptionLine){next, line.width};
        int advance = caption->is_unifont ? unifont_glyph(code_point).width : FONT_ADVANCE;
        if (line.width > 0 && line.width + advance > width_max)
            return at_space.end ? at_space : line;
        line = (CaptionLine){next, line.width + advance};
    }
    return line;
}

static int measure_height(const Caption *caption, int width_max)
{
    int height = 0;
    for (const char *text = caption->text; *text; text = measure_line(caption, text, width_max).end)
        height += caption->line_height;
    return height;
}

// Returns the advance.
static int draw_character(const Caption *caption, const Overlay *overlay, int x, int y,
                          uint32_t code_point)
{
    if (!caption->is_unifont) {
        overlay_text(overlay, x, y + 2, (char[]){(char)code_point, '\0'}, HUD_TEXT);
        return FONT_ADVANCE;
    }
    UnifontGlyph glyph = unifont_glyph(code_point);
    for (int row = 0; row < UNIFONT_HEIGHT; row++)
        for (int column = 0; column < glyph.width; column++)
            if (glyph.rows[row] >> (glyph.width - 1 - column) & 1)
                overlay_fill(overlay, (Rect){x + column, y + 1 + row, 1, 1}, HUD_TEXT);
    return glyph.width;
}

static void draw_caption(const Caption *caption, const Overlay *overlay, int width, int height)
{
    int width_px = width * overlay->scale, height_px = height * overlay->scale;
    int room_px = width_px * CAPTION_WIDTH_PERCENT / 100;
    Overlay letters = *overlay;
    letters.scale = caption->is_unifont ? overlay->scale : (3 * overlay->scale + 1) / 2;
    while (letters.scale > 1 && measure_height(caption, room_px / letters.scale) * letters.scale >
                                    height_px * CAPTION_HEIGHT_PERCENT / 100)
        letters.scale--;
    int room = room_px / letters.scale;
    int y = height_px / letters.scale - MARGIN - measure_height(caption, room);
    for (const char *text = caption->text; *text; y += caption->line_height) {
        CaptionLine line = measure_line(caption, text, room);
        int x = (width_px / letters.scale - line.width) / 2;
        overlay_fill(&letters,
                     (Rect){x - PADDING, y, line.width + 2 * PADDING, caption->line_height},
                     BACKGROUND);
        while (text < line.end)
            x += draw_character(caption, &letters, x, y, next_code_point(&text));
    }
}

static bool is_ascii(const char *text)
{
    while (*text && !(*text & 0x80))
        text++;
    return *text == '\0';
}

static void draw_instruction(const char *text, const Overlay *overlay, int width, int height)
{
    if (!is_ascii(text) && unifont_is_installed()) {
        draw_caption(&(Caption){text, true, UNIFONT_HEIGHT + 2}, overlay, width, height);
        return;
    }
    Bytes plain = hud_to_ascii(text);
    draw_caption(&(Caption){(const char *)plain.items, false, FONT_LINE_HEIGHT + 1}, overlay, width,
                 height);
    array_free(&plain);
}

// The rest

static void draw_at_right(const Overlay *overlay, int width, int *y, const char *text)
{
    int box_width = overlay_text_width(text) + 2 * PADDING;
    Rect box = {MAX(width - MARGIN - box_width, 0), *y, box_width, FONT_LINE_HEIGHT + 1};
    overlay_fill(overlay, box, BACKGROUND);
    overlay_text(overlay, box.x + PADDING, box.y + 2, text, HUD_TEXT);
    *y += box.height;
}

static void draw_observations(const TaskOverlay *task, const Overlay *overlay, int width,
                              int height)
{
    int y = MIN(OBSERVATIONS_TOP, height / 6);
    char line[OBSERVATION_NAME_SIZE + 16 * (NUMBERS_SHOWN_MAX + 1)];
    if (task->health != 0) {
        TEXT_FORMAT(line, "health %d", task->health);
        draw_at_right(overlay, width, &y, line);
    }
    for (int i = 0; task->values && i < task->observations->count; i++) {
        const ObservationDef *def = &task->observations->items[i];
        TEXT_COPY(line, def->name);
        for (int j = 0; j < MIN(def->size, NUMBERS_SHOWN_MAX); j++) {
            float number = task->values->numbers[def->offset + j];
            size_t length = strlen(line);
            text_format(line + length, sizeof line - length, " %.*g", fabsf(number) < 100 ? 3 : 7,
                        fabsf(number) < 100 ? number : roundf(number));
        }
        if (def->size > NUMBERS_SHOWN_MAX)
            text_format(line + strlen(line), sizeof line - strlen(line), " +%d more",
                        def->size - NUMBERS_SHOWN_MAX);
        draw_at_right(overlay, width, &y, line);
    }
}

static EpisodeResult name_ending(const Ending *ending)
{
    EpisodeResult result = {.is_good = ending_is_success(ending)};
    if (end_reason_is_natural(ending->reason))
        TEXT_FORMAT(result.text, "%s: %s", result.is_good ? "Success" : "Ended",
                    ending_name(ending));
    return result;
}

static void draw_result(const EpisodeResult *result, const Overlay *overlay, int width)
{
    const char *text = result->text;
    int box_width = overlay_text_width(text) + 2 * PADDING, factor = 2 * box_width <= width ? 2 : 1;
    Overlay large = *overlay;
    large.scale *= factor;
    Rect box = {(width / factor - box_width) / 2, RESULT_TOP / factor, box_width,
                FONT_LINE_HEIGHT + 2};
    overlay_fill(&large, box, BACKGROUND);
    overlay_text(&large, box.x + PADDING, box.y + 3, text,
                 result->is_good ? HUD_GOOD : HUD_WARNING);
}

void task_overlay_draw(const TaskOverlay *task, const Overlay *overlay, int width, int height)
{
    draw_observations(task, overlay, width, height);
    const char *caption =
        task->values && task->values->instruction[0] ? task->values->instruction : task->goal;
    if (caption && !task->hides_instruction)
        draw_instruction(caption, overlay, width, height);
    EpisodeResult result = task->result.text[0] ? task->result : name_ending(&task->ending);
    if (result.text[0])
        draw_result(&result, overlay, width);
}
