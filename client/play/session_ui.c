// A session's input and drawing. A page has a title, a text that scrolls, and a button for each
// answer.
#include "client/lib/client.h"
#include "client/play/hud.h"
#include "client/play/session.h"
#include "common/base/text.h"

// In dots. The screen has at least this many, unless it has fewer pixels.
#define LAYOUT_WIDTH 420
#define LAYOUT_HEIGHT 260
#define MARGIN 12
#define COLUMNS_MAX 80
#define TEXT_TOP (MARGIN + 3 * FONT_LINE_HEIGHT)
#define BUTTON_HEIGHT (FONT_LINE_HEIGHT + 8)
#define BUTTON_COLOR ((Rgba8){52, 62, 82, 255})

typedef struct Row {
    char text[COLUMNS_MAX + 1];
} Row;

typedef Array(Row) Rows;

typedef struct PageLayout {
    int scale, left, columns;
    Rows rows, url_rows;
    int first_row, shown_rows;
    Rect buttons[2]; // no, yes
    char labels[2][64];
} PageLayout;

static Rows wrap(const PageLayout *layout, const char *whole)
{
    Rows rows = {0};
    Bytes plain = hud_to_ascii(whole);
    size_t columns = (size_t)layout->columns;
    for (const char *text = (const char *)plain.items; *text;) {
        size_t length = strcspn(text, "\n");
        if (length > columns) {
            const char *space = memrchr(text, ' ', columns + 1);
            length = space && space > text ? (size_t)(space - text) : columns;
        }
        Row row;
        TEXT_FORMAT(row.text, "%.*s", (int)length, text);
        array_push(&rows, row);
        text += length + (text[length] == ' ' || text[length] == '\n');
    }
    array_free(&plain);
    return rows;
}

static void layout_free(PageLayout *layout)
{
    array_free(&layout->rows);
    array_free(&layout->url_rows);
}

// Space also jumps, so it must not be what gives consent or follows a round.
static Button key_of(const Session *session, bool is_yes)
{
    if (is_yes && session_shows_result(session))
        return BUTTON_R;
    return !is_yes ? BUTTON_N : session->phase == SESSION_CONSENT ? BUTTON_I : BUTTON_SPACE;
}

static PageLayout lay_out(const Session *session, const Screen *screen)
{
    const Image *image = &screen->image;
    PageLayout layout = {
        .scale = MAX(MIN(image->width / LAYOUT_WIDTH, image->height / LAYOUT_HEIGHT), 1)};
    int width = image->width / layout.scale, height = image->height / layout.scale;
    layout.columns = MAX(MIN((width - 2 * MARGIN) / FONT_ADVANCE, COLUMNS_MAX), 1);
    layout.left = (width - layout.columns * FONT_ADVANCE) / 2;
    layout.rows = wrap(&layout, session->page.text);
    layout.url_rows = wrap(&layout, session_completion_url(session));
    int room = (height - TEXT_TOP - BUTTON_HEIGHT - MARGIN) / FONT_LINE_HEIGHT - 2;
    layout.shown_rows = MIN(MAX(room, 1), (int)layout.rows.count);
    layout.first_row = MAX(MIN(session->first_row, (int)layout.rows.count - layout.shown_rows), 0);

    Rect button = {layout.left, TEXT_TOP + (layout.shown_rows + 2) * FONT_LINE_HEIGHT, 0,
                   BUTTON_HEIGHT};
    for (int is_yes = 1; is_yes >= 0; is_yes--) {
        const char *label = is_yes ? session->page.yes : session->page.no;
        if (!*label)
            continue;
        TEXT_FORMAT(layout.labels[is_yes], "%s (%s)", label,
                    screen->key_labels[key_of(session, is_yes)]);
        button.width = overlay_text_width(layout.labels[is_yes]) + MARGIN;
        layout.buttons[is_yes] = button;
        button.x += button.width + MARGIN;
    }
    return layout;
}

static bool is_inside(Rect rect, int x, int y)
{
    return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

// Scrolls or answers the page.
static void handle_page_input(Session *session, const InputEvent *input_event, const Screen *screen)
{
    if (input_event->kind != INPUT_EVENT_PRESS && input_event->kind != INPUT_EVENT_REPEAT)
        return;
    PageLayout layout = lay_out(session, screen);
    Button button = input_event->button == BUTTON_PAD_NORTH ? BUTTON_R : input_event->button;
    uint32_t page_number = session->page_number;
    session->first_row = layout.first_row + (button == BUTTON_DOWN) - (button == BUTTON_UP);
    for (int is_yes = 0; is_yes < 2 && input_event->kind == INPUT_EVENT_PRESS; is_yes++)
        if (button == key_of(session, is_yes) ||
            (button == BUTTON_MOUSE &&
             is_inside(layout.buttons[is_yes], input_event->x / layout.scale,
                       input_event->y / layout.scale)))
            session_answer(session, is_yes);
    if (button == BUTTON_MOUSE && session->page_number != page_number)
        session->clicked_ns = client_now_ns(session->client);
    layout_free(&layout);
}

void session_handle_input(Session *session, const InputEvent *input_event, const Screen *screen)
{
    bool quits = input_event->kind == INPUT_EVENT_CLOSE ||
                 (input_event->kind == INPUT_EVENT_PRESS && input_event->button == BUTTON_ESCAPE);
    // The second half of a double click on an answer would start the round.
    if (input_event->kind == INPUT_EVENT_PRESS && input_event->button == BUTTON_MOUSE &&
        session->clicked_ns &&
        client_now_ns(session->client) - session->clicked_ns < DOUBLE_CLICK_NS)
        return;
    if (session->phase == SESSION_PLAYING)
        game_handle_input(&session->game, input_event);
    else if (!quits)
        handle_page_input(session, input_event, screen);
    if (quits)
        session_quit(session);
}

static void draw_page(const PageLayout *layout, const SessionPage *page, const Image *image)
{
    Overlay small = overlay_on(image->rgb, image->width, image->height, layout->scale),
            large = small;
    large.scale *= 2;
    overlay_fill(&small, (Rect){0, 0, image->width, image->height}, SCREEN_BACKGROUND);
    if (2 * overlay_text_width(page->title) <= layout->columns * FONT_ADVANCE)
        overlay_text(&large, layout->left / 2, MARGIN / 2, page->title, HUD_TEXT);
    else
        overlay_text(&small, layout->left, MARGIN, page->title, HUD_TEXT);
    int y = TEXT_TOP;
    for (int i = 0; i < layout->shown_rows; i++, y += FONT_LINE_HEIGHT)
        overlay_text(&small, layout->left, y, layout->rows.items[layout->first_row + i].text,
                     HUD_TEXT);
    if (layout->first_row + layout->shown_rows < (int)layout->rows.count)
        overlay_text(&small, layout->left, y + FONT_LINE_HEIGHT / 2,
                     "There is more. The Up and Down keys scroll.", HUD_WARNING);
    overlay_text(&large, layout->left / 2, (y + FONT_LINE_HEIGHT) / 2, page->code, HUD_GOOD);
    y += 3 * FONT_LINE_HEIGHT;
    array_for_each (row, &layout->url_rows)
        overlay_text(&small, layout->left, y += FONT_LINE_HEIGHT, row->text, HUD_TEXT);
    for (int i = 0; i < 2; i++) {
        Rect button = layout->buttons[i];
        overlay_fill(&small, button, BUTTON_COLOR);
        overlay_text(&small, button.x + MARGIN / 2, button.y + 6, layout->labels[i], HUD_TEXT);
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
    PageLayout layout = lay_out(session, screen);
    draw_page(&layout, &session->page, &screen->image);
    layout_free(&layout);
}
