// A visit's page on a screen: a title, a text that scrolls, and a button for each answer.
#include "client/play/hud.h"
#include "client/play/session_text.h"
#include "common/base/text.h"

// In dots. The screen has at least this many, unless it has fewer pixels.
#define LAYOUT_WIDTH 420
#define LAYOUT_HEIGHT 260
#define MARGIN 12
#define COLUMNS_MAX 80
#define TEXT_TOP (MARGIN + 3 * FONT_LINE_HEIGHT)
#define BUTTON_HEIGHT (FONT_LINE_HEIGHT + 8)
#define BUTTON_INK ((Rgba8){52, 62, 82, 255})

typedef struct Row {
    char text[COLUMNS_MAX + 1];
} Row;

typedef struct PageLayout {
    int scale, left, columns;
    Array(Row) rows;
    int first_row, shown_rows;
    Rect buttons[2]; // no, yes
    char labels[2][64];
} PageLayout;

// The font has only ASCII. This stands in for the letters and marks of Western European text.
static Bytes in_ascii(const char *text)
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

static void wrap(PageLayout *sheet, const char *whole)
{
    Bytes plain = in_ascii(whole);
    size_t columns = (size_t)sheet->columns;
    for (const char *text = (const char *)plain.items; *text;) {
        size_t length = strcspn(text, "\n");
        if (length > columns) {
            const char *space = memrchr(text, ' ', columns + 1);
            length = space && space > text ? (size_t)(space - text) : columns;
        }
        Row row;
        TEXT_FORMAT(row.text, "%.*s", (int)length, text);
        array_push(&sheet->rows, row);
        text += length + (text[length] == ' ' || text[length] == '\n');
    }
    array_free(&plain);
}

// Space also jumps, so it must not be what gives consent.
static Button key_of(const Session *session, bool is_yes)
{
    return !is_yes ? BUTTON_N : session->phase == SESSION_CONSENT ? BUTTON_I : BUTTON_SPACE;
}

// Free its rows.
static PageLayout lay_out(const Session *session, const Screen *screen)
{
    const Image *image = &screen->image;
    PageLayout sheet = {
        .scale = MAX(MIN(image->width / LAYOUT_WIDTH, image->height / LAYOUT_HEIGHT), 1)};
    int width = image->width / sheet.scale, height = image->height / sheet.scale;
    sheet.columns = MAX(MIN((width - 2 * MARGIN) / FONT_ADVANCE, COLUMNS_MAX), 1);
    sheet.left = (width - sheet.columns * FONT_ADVANCE) / 2;
    wrap(&sheet, session->page.text);
    int room = (height - TEXT_TOP - BUTTON_HEIGHT - MARGIN) / FONT_LINE_HEIGHT - 2;
    sheet.shown_rows = MIN(MAX(room, 1), (int)sheet.rows.count);
    sheet.first_row = MAX(MIN(session->first_row, (int)sheet.rows.count - sheet.shown_rows), 0);

    Rect button = {sheet.left, TEXT_TOP + (sheet.shown_rows + 2) * FONT_LINE_HEIGHT, 0,
                   BUTTON_HEIGHT};
    for (int is_yes = 1; is_yes >= 0; is_yes--) {
        const char *label = is_yes ? session->page.yes : session->page.no;
        if (!*label)
            continue;
        TEXT_FORMAT(sheet.labels[is_yes], "%s (%s)", label,
                    screen->key_labels[key_of(session, is_yes)]);
        button.width = overlay_text_width(sheet.labels[is_yes]) + MARGIN;
        sheet.buttons[is_yes] = button;
        button.x += button.width + MARGIN;
    }
    return sheet;
}

static bool is_inside(Rect rect, int x, int y)
{
    return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

void session_view_take(Session *session, const InputEvent *input_event, const Screen *screen)
{
    if (input_event->kind != INPUT_EVENT_PRESS && input_event->kind != INPUT_EVENT_REPEAT)
        return;
    PageLayout sheet = lay_out(session, screen);
    Button button = input_event->button;
    session->first_row = sheet.first_row + (button == BUTTON_DOWN) - (button == BUTTON_UP);
    for (int is_yes = 0; is_yes < 2 && input_event->kind == INPUT_EVENT_PRESS; is_yes++)
        if (button == key_of(session, is_yes) ||
            (button == BUTTON_MOUSE &&
             is_inside(sheet.buttons[is_yes], input_event->x / sheet.scale,
                       input_event->y / sheet.scale)))
            session_answer(session, is_yes);
    array_free(&sheet.rows);
}

static void draw_sheet(const PageLayout *sheet, const SessionPage *page, const Image *image)
{
    Overlay small = overlay_on(image->rgb, image->width, image->height, sheet->scale),
            large = small;
    large.scale *= 2;
    overlay_fill(&small, (Rect){0, 0, image->width, image->height}, SCREEN_BACKGROUND);
    overlay_text(&large, sheet->left / 2, MARGIN / 2, page->title, HUD_TEXT);
    int y = TEXT_TOP;
    for (int i = 0; i < sheet->shown_rows; i++, y += FONT_LINE_HEIGHT)
        overlay_text(&small, sheet->left, y, sheet->rows.items[sheet->first_row + i].text,
                     HUD_TEXT);
    if (sheet->first_row + sheet->shown_rows < (int)sheet->rows.count)
        overlay_text(&small, sheet->left, y + FONT_LINE_HEIGHT / 2,
                     "There is more. The Up and Down keys scroll.", HUD_WARNING);
    overlay_text(&large, sheet->left / 2, (y + FONT_LINE_HEIGHT) / 2, page->code, HUD_GOOD);
    for (int i = 0; i < 2; i++) {
        Rect button = sheet->buttons[i];
        overlay_fill(&small, button, BUTTON_INK);
        overlay_text(&small, button.x + MARGIN / 2, button.y + 6, sheet->labels[i], HUD_TEXT);
    }
}

void session_draw(const Session *session, Screen *screen)
{
    if (session->phase == SESSION_PLAYING) {
        game_draw(&session->game, screen);
        return;
    }
    TEXT_FORMAT(screen->title, "SimTrace: %s", session->page.title);
    screen->holds_mouse = false;
    PageLayout sheet = lay_out(session, screen);
    draw_sheet(&sheet, &session->page, &screen->image);
    array_free(&sheet.rows);
}
