// The head-up display: text and a crosshair over the view. It is never in a recorded image.
#pragma once

#include "client/lib/simtrace.h"
#include "client/play/screen.h"
#include "client/play/task_overlay.h"

#define HUD_LINES_MAX (TEAMS_MAX + 1)
#define HUD_LINE_SIZE 128

#define HUD_TEXT ((Rgba8){232, 236, 242, 255})
#define HUD_DIM ((Rgba8){160, 169, 184, 255})
#define HUD_GOOD ((Rgba8){104, 220, 140, 255})
#define HUD_GOAL ((Rgba8){124, 183, 255, 255})
#define HUD_WARNING ((Rgba8){255, 208, 80, 255})

typedef struct HudLines {
    struct {
        char text[HUD_LINE_SIZE];
        Rgba8 text_color;
    } items[HUD_LINES_MAX];
    int count;
} HudLines;

// A list of these ends with a zeroed one.
typedef struct KeyHelp {
    const char *does;
    Button buttons[4];
} KeyHelp;

// A zeroed one draws nothing.
typedef struct Hud {
    HudLines left, right; // in the top corners
    HudLines bottom_left, bottom_right;
    HudLines scores; // side by side, at the top, with the time left
    double hurt;     // from 0 to 1: how red the edges are
    bool has_crosshair;
    TaskOverlay task;

    // A box in the middle, with whichever of these is not NULL.
    const char *headline, *goal, *detail;
    const KeyHelp *keys;
} Hud;

// A line too many is left out.
__attribute__((format(printf, 3, 4))) void hud_add(HudLines *lines, Rgba8 text_color,
                                                   const char *format, ...);

// Adds the number of shots and the last shot's result. `scene` is the state's.
void hud_add_shots(Hud *hud, const SimtraceState *state, const Scene *scene);
// Adds the pawn's health and team and the teams' scores, as far as the scenario has any.
void hud_add_scores(Hud *hud, const Snapshot *snapshot, PawnId pawn, const Scene *scene);
// Adds the time that is left, in minutes and seconds.
void hud_add_clock(Hud *hud, int32_t frames_left);
// Borrows the seat's instruction and observations.
void hud_add_task(Hud *hud, const SimtraceSeat *seat);
// How the seat's episode has ended, if it has.
Ending hud_ending_of(const SimtraceSeat *seat);
// `ping_ms` is -1 if there is no connection.
void hud_add_connection(Hud *hud, int ping_ms, int32_t filled_frames);

// The font has only ASCII. This substitutes for the letters and marks of Western European text.
// Takes valid UTF-8. Free the result, which is terminated.
Bytes hud_to_ascii(const char *text);
// Whether that loses no character.
bool hud_can_show(const char *text);

// Draws over the top `height` rows of the screen.
void hud_draw(const Hud *hud, const Screen *screen, int height);
