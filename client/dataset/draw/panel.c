#include "client/dataset/draw/panel.h"

#include <jansson.h>

#include "common/base/text.h"
#include "proto/messages/script_event_format.h"

#define HEADING_Y 4
#define BODY_Y 19
#define BODY_HEIGHT 53
#define LOOK_X 144
#define INDICATORS_X 282
#define INDICATOR_WIDTH 61
#define INDICATOR_HEIGHT 11
#define INDICATOR_STEP 14
#define EVENTS_X 352
#define EVENTS_WIDTH (PANEL_WIDTH - PANEL_MARGIN - EVENTS_X)
#define BUTTON_GAP 3
#define TIMELINE_Y 76
#define TIMELINE_LANE_HEIGHT 2

// A press lasts one frame, which is too short to see.
#define HIGHLIGHT_FRAMES FRAME_HISTORY_MAX

static const Rgba8 WELL = {36, 41, 51, 255}, RULE = {68, 76, 91, 255}, DIM = {146, 155, 170, 255},
                   ACCENT = {96, 190, 255, 255};

typedef enum Indicator {
    INDICATOR_JUMP,
    INDICATOR_FIRE,
    INDICATOR_FILLED,
    INDICATOR_COLLISION,
    INDICATOR_BUTTON, // any that the scenario declares. It has a lane, and its names take the
                      // lamp's place.
    INDICATOR_COUNT
} Indicator;

static const struct {
    const char *name;
    Rgba8 color;
} INDICATORS[INDICATOR_COUNT] = {
    [INDICATOR_JUMP] = {"jump", {104, 220, 140, 255}},
    [INDICATOR_FIRE] = {"fire", {255, 112, 92, 255}},
    [INDICATOR_FILLED] = {"filled", {255, 208, 80, 255}},
    [INDICATOR_COLLISION] = {"collision", {186, 156, 255, 255}},
    [INDICATOR_BUTTON] = {"buttons", {96, 190, 255, 255}},
};

static unsigned indicators_lit(const FrameRow *frame)
{
    return frame->action.jump << INDICATOR_JUMP | frame->action.fire << INDICATOR_FIRE |
           frame->filled << INDICATOR_FILLED | frame->collision << INDICATOR_COLLISION |
           (frame->action.declared != 0) << INDICATOR_BUTTON;
}

// Where the frame's stretch of the timeline begins.
static int timeline_column(const Panel *panel, int32_t sim_frame)
{
    FrameRange range = panel->range;
    return (int)((int64_t)(sim_frame - range.first) * PANEL_TIMELINE_WIDTH /
                 (range.end - range.first));
}

bool panel_init(Panel *panel, const Episode *episode, FrameRange range, Error *error)
{
    *panel =
        (Panel){episode, range, .look_range = 1, .events_frame = -1, .event_cursor = {episode}};
    for (int32_t sim_frame = range.first, listed_chunk = -1; sim_frame < range.end; sim_frame++) {
        FrameView view;
        if (!frame_cursor_seek(&panel->event_cursor, sim_frame, &view, error))
            return false;
        const Action *action = &view.frame->action;
        double look = MAX(fabsf(action->look_yaw), fabsf(action->look_pitch));
        panel->look_range = MAX(panel->look_range, look);
        int column = timeline_column(panel, sim_frame);
        do
            panel->indicators[column] |= indicators_lit(view.frame);
        while (++column < timeline_column(panel, sim_frame + 1));
        if (view.event_count > 0 && sim_frame / EPISODE_CHUNK_FRAMES > listed_chunk) {
            listed_chunk = sim_frame / EPISODE_CHUNK_FRAMES;
            array_push(&panel->event_chunks, listed_chunk);
        }
    }
    return true;
}

void panel_free(Panel *panel)
{
    array_free(&panel->event_chunks);
    frame_history_free(&panel->history);
    frame_cursor_free(&panel->event_cursor);
}

// Seeking

static PanelEvent describe_event(const EventRow *event)
{
    PanelEvent line = {event->sim_frame};
    char description[128], distance[32] = "";
    json_t *data = event->target_id[0] ? json_loads(event->data, 0, NULL) : NULL;
    const json_t *distance_cm = json_object_get(data, "distance_cm");
    if (json_is_number(distance_cm))
        TEXT_FORMAT(distance, " at %.0f cm", json_number_value(distance_cm));
    json_decref(data);
    if (event->data &&
        script_event_describe(event->event, event->data, description, sizeof description))
        TEXT_FORMAT(line.text, "%6d  %s", event->sim_frame, description);
    else
        TEXT_FORMAT(line.text, "%6d  %s %s%s", event->sim_frame, event->event, event->target_id,
                    distance);
    return line;
}

// Goes back through the frames of `span`, and adds to `events` until they are full.
static bool find_latest_events(Panel *panel, FrameRange span, Error *error)
{
    for (size_t i = panel->event_chunks.count; i-- > 0;) {
        int32_t start = panel->event_chunks.items[i] * EPISODE_CHUNK_FRAMES;
        for (int32_t frame = MIN(span.end, start + EPISODE_CHUNK_FRAMES) - 1;
             frame >= MAX(span.first, start); frame--) {
            FrameView view;
            if (!frame_cursor_seek(&panel->event_cursor, frame, &view, error))
                return false;
            for (size_t left = view.event_count; left-- > 0;) {
                panel->events[panel->event_count++] = describe_event(&view.events[left]);
                if (panel->event_count == PANEL_EVENT_LINES)
                    return true;
            }
        }
        if (start <= span.first)
            break;
    }
    return true;
}

// Going forward, it searches only the frames that it passes.
static bool seek_events(Panel *panel, int32_t sim_frame, Error *error)
{
    bool is_forward = panel->events_frame >= 0 && panel->events_frame <= sim_frame;
    PanelEvent earlier[PANEL_EVENT_LINES];
    memcpy(earlier, panel->events, sizeof earlier);
    int earlier_count = is_forward ? panel->event_count : 0;
    FrameRange span = {is_forward ? panel->events_frame + 1 : panel->range.first, sim_frame + 1};
    panel->event_count = 0;
    panel->events_frame = -1;
    if (!find_latest_events(panel, span, error))
        return false;
    for (int i = 0; i < earlier_count && panel->event_count < PANEL_EVENT_LINES; i++)
        panel->events[panel->event_count++] = earlier[i];
    panel->events_frame = sim_frame;
    return true;
}

bool panel_seek(Panel *panel, int32_t sim_frame, Error *error)
{
    return frame_history_seek(&panel->history, panel->episode, panel->range.first, sim_frame,
                              error) &&
           seek_events(panel, sim_frame, error);
}

// Heading

static void draw_heading(const Overlay *overlay, const EpisodeRow *row, int32_t sim_frame)
{
    char clock[64];
    TEXT_FORMAT(clock, "frame %d  %5.2f s", sim_frame, (double)sim_frame / FRAMES_PER_SECOND);
    overlay_text(overlay, PANEL_MARGIN, HEADING_Y, row->episode_id, DIM);
    overlay_text(overlay, PANEL_WIDTH - PANEL_MARGIN - overlay_text_width(clock), HEADING_Y, clock,
                 PANEL_TEXT);
}

// Inputs

typedef struct Axis {
    const char *name;
    double value;
    double range; // the value at the pad's right or bottom edge
} Axis;

static int pad_position(Axis axis)
{
    int centre = BODY_HEIGHT / 2;
    return centre + (int)lround(clamp(axis.value / axis.range, -1, 1) * (centre - 3));
}

static void draw_pad(const Overlay *overlay, int left, const char *name, Axis across, Axis down)
{
    int side = BODY_HEIGHT, centre = side / 2, x = pad_position(across), y = pad_position(down);
    Overlay pad = overlay_within(overlay, (Rect){left, BODY_Y, side, side});
    overlay_fill(&pad, (Rect){0, 0, side, side}, WELL);
    overlay_line(&pad, 0, centre, side, centre, RULE);
    overlay_line(&pad, centre, 0, centre, side, RULE);
    overlay_line(&pad, centre, centre, x, y, ACCENT);
    overlay_fill(&pad, (Rect){x - 2, y - 2, 5, 5}, ACCENT);

    int text_x = left + side + FONT_ADVANCE;
    int name_columns = (int)MAX(strlen(across.name), strlen(down.name));
    overlay_text(overlay, text_x, BODY_Y + 2, name, PANEL_TEXT);
    const Axis axes[] = {across, down};
    for (int i = 0; i < 2; i++) {
        char line[32];
        double size = fabs(axes[i].value);
        TEXT_FORMAT(line, "%-*s %+.*f", name_columns, axes[i].name, size < 9.995 ? 2 : 1,
                    axes[i].value);
        overlay_text(overlay, text_x, BODY_Y + 2 + (i + 1) * INDICATOR_STEP, line, DIM);
    }
}

// `age` is the number of frames since it was lit.
static void draw_lamp(const Overlay *overlay, Rect box, const char *name, Rgba8 color, int age)
{
    overlay_fill(overlay, box, age == 0 ? color : WELL);
    if (age < HIGHLIGHT_FRAMES)
        overlay_outline(overlay, box,
                        rgba8_with_alpha(color, (uint8_t)(255 - 255 * age / HIGHLIGHT_FRAMES)));
    overlay_text(overlay, box.x + (box.width - overlay_text_width(name)) / 2, box.y + 2, name,
                 age == 0 ? PANEL_BACKGROUND : rgba8_with_alpha(color, 170));
}

// Frames since the bit was set, or HIGHLIGHT_FRAMES if that is longer ago.
static int age_of(const FrameHistory *history, unsigned (*bits_of)(const FrameRow *), int bit)
{
    for (int age = 0; age < history->count; age++)
        if (bits_of(&history->rows[age]) >> bit & 1)
            return age;
    return HIGHLIGHT_FRAMES;
}

static void draw_indicator(const Overlay *overlay, const FrameHistory *history, Indicator indicator)
{
    Rect box = {INDICATORS_X, BODY_Y + (int)indicator * INDICATOR_STEP, INDICATOR_WIDTH,
                INDICATOR_HEIGHT};
    draw_lamp(overlay, box, INDICATORS[indicator].name, INDICATORS[indicator].color,
              age_of(history, indicators_lit, (int)indicator));
}

static unsigned buttons_down(const FrameRow *frame)
{
    return frame->action.declared;
}

static int button_width(const ButtonDef *button)
{
    return overlay_text_width(button->name) + FONT_ADVANCE;
}

// The scenario's buttons, in a row under the events. If they do not all fit, it has only those that
// were down lately.
static void draw_buttons(const Overlay *overlay, const ButtonSet *buttons,
                         const FrameHistory *history)
{
    Overlay row = overlay_within(overlay, (Rect){EVENTS_X, BODY_Y + BODY_HEIGHT - INDICATOR_HEIGHT,
                                                 EVENTS_WIDTH, INDICATOR_HEIGHT});
    int total_width = -BUTTON_GAP, x = 0;
    for (int i = 0; i < buttons->count; i++)
        total_width += button_width(&buttons->items[i]) + BUTTON_GAP;
    for (int i = 0; i < buttons->count; i++) {
        int age = age_of(history, buttons_down, i), width = button_width(&buttons->items[i]);
        if (total_width > EVENTS_WIDTH && age == HIGHLIGHT_FRAMES)
            continue;
        draw_lamp(&row, (Rect){x, 0, width, INDICATOR_HEIGHT}, buttons->items[i].name, ACCENT, age);
        x += width + BUTTON_GAP;
    }
}

static void draw_inputs(const Panel *panel, const Overlay *overlay)
{
    const Action *action = &panel->history.rows[0].action;
    draw_pad(overlay, PANEL_MARGIN, "move", (Axis){"right", action->move_right, ACTION_MOVE_MAX},
             (Axis){"ahead", action->move_forward, -ACTION_MOVE_MAX});
    // A positive look_pitch looks down.
    draw_pad(overlay, LOOK_X, "look", (Axis){"yaw", action->look_yaw, panel->look_range},
             (Axis){"pitch", action->look_pitch, panel->look_range});
    for (Indicator indicator = 0; indicator < INDICATOR_BUTTON; indicator++)
        draw_indicator(overlay, &panel->history, indicator);
    draw_buttons(overlay, &panel->episode->row.spec.buttons, &panel->history);
}

// Events

static void draw_event(const Overlay *list, int line, const PanelEvent *event, int32_t sim_frame)
{
    overlay_text(list, 0, 2 + line * (FONT_GLYPH_HEIGHT + 1), event->text,
                 sim_frame - event->sim_frame < HIGHLIGHT_FRAMES ? PANEL_TEXT : DIM);
}

static void draw_events(const Panel *panel, const Overlay *overlay, int32_t sim_frame)
{
    const EpisodeRow *row = &panel->episode->row;
    bool has_buttons = row->spec.buttons.count > 0;
    Rect box = {EVENTS_X, BODY_Y, EVENTS_WIDTH,
                BODY_HEIGHT - (has_buttons ? INDICATOR_HEIGHT + 1 : 0)};
    overlay_fill(overlay, box, WELL);
    Overlay list = overlay_within(overlay, box);
    bool is_last = sim_frame + 1 == row->frame_count;
    int shown = MIN(panel->event_count, PANEL_EVENT_LINES - is_last - has_buttons);
    for (int line = 0; line < shown; line++)
        draw_event(&list, line, &panel->events[shown - 1 - line], sim_frame);
    if (is_last) {
        PanelEvent line = {sim_frame};
        TEXT_FORMAT(line.text, "%6d  end: %s", sim_frame,
                    row->ending.reason ? ending_name(&row->ending) : "cut short");
        draw_event(&list, shown, &line, sim_frame);
    } else if (shown == 0) {
        char text[48] = "no events yet";
        if (panel->range.first > 0)
            TEXT_FORMAT(text, "no events since frame %d", panel->range.first);
        overlay_text(&list, FONT_ADVANCE, 2, text, RULE);
    }
}

// A lane for each indicator, in its colour.
static void draw_timeline(const Panel *panel, const Overlay *overlay, int32_t sim_frame)
{
    int lanes = panel->episode->row.spec.buttons.count > 0 ? INDICATOR_COUNT : INDICATOR_BUTTON;
    Rect box = {PANEL_MARGIN, TIMELINE_Y, PANEL_TIMELINE_WIDTH, lanes * TIMELINE_LANE_HEIGHT};
    int now = timeline_column(panel, sim_frame);
    overlay_fill(overlay, box, WELL);
    overlay_fill(overlay, (Rect){box.x, box.y, now, box.height}, RULE);
    for (int column = 0; column < box.width; column++)
        for (int indicator = 0; indicator < lanes; indicator++)
            if (panel->indicators[column] & 1U << indicator)
                overlay_fill(overlay,
                             (Rect){box.x + column, box.y + indicator * TIMELINE_LANE_HEIGHT, 1,
                                    TIMELINE_LANE_HEIGHT},
                             INDICATORS[indicator].color);
    overlay_fill(overlay, (Rect){box.x + now, box.y - 1, 1, box.height + 2}, PANEL_TEXT);
}

void panel_draw(const Panel *panel, const Overlay *overlay)
{
    int32_t sim_frame = panel->history.rows[0].sim_frame;
    overlay_fill(overlay, (Rect){0, 0, PANEL_WIDTH, PANEL_HEIGHT}, PANEL_BACKGROUND);
    draw_heading(overlay, &panel->episode->row, sim_frame);
    draw_inputs(panel, overlay);
    draw_events(panel, overlay, sim_frame);
    draw_timeline(panel, overlay, sim_frame);
}
