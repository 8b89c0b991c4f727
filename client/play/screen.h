// What a window should show. The game and the viewers fill it in, and any window system can put it
// on a display.
#pragma once

#include "client/play/input_event.h"
#include "common/image/overlay.h"
#include "common/render/renderer.h"

#define SCREEN_BACKGROUND ((Rgba8){18, 21, 27, 255})

// How the mouse's movement reaches the game.
typedef enum MouseMode {
    MOUSE_UNKNOWN,
    MOUSE_RAW,
    MOUSE_ADJUSTED, // by the system's acceleration and scaling
} MouseMode;

typedef struct Screen {
    Image image;
    char title[160];
    bool holds_mouse;
    MouseMode mouse_mode;                 // for the window to set, while it holds the mouse
    const char *key_labels[BUTTON_COUNT]; // as on a US keyboard, unless the window knows better
    bool lists_keys_elsewhere;            // so the game leaves out its own list
    bool shows_instruction_elsewhere;     // likewise
    bool is_behind_menu;                  // so the game leaves out its whole HUD

    Renderer *renderer;
    int64_t keep_until_ns;
} Screen;

Screen screen_create(int width, int height);
void screen_free(Screen *screen);

// Takes the size of the window, in the display's pixels. For a window that is larger than one core
// can keep smooth, the image gets a half or a third of that size.
void screen_fit(Screen *screen, int width, int height);

// Fills the top `height` rows of the image, and returns those.
Image screen_draw_world(Screen *screen, const Scene *scene, Camera camera, CameraDef lens,
                        int height, int64_t now_ns);
// The same, with those sensors in place of RGB and depth. `later` is as for renderer_draw_moment.
// The result has the screen's RGB, whether or not that was drawn.
Image screen_draw_sensors(Screen *screen, const WorldMoment *now, const WorldMoment *later,
                          CameraDef lens, SensorSet sensors, int height, int64_t now_ns);

// For when there is no world. It clears the image, unless a world was drawn a moment ago: then it
// returns false, and the old picture should stay. So nothing flashes between two episodes.
bool screen_clear(Screen *screen, int64_t now_ns);

// Copies the image as 32-bit pixels of 0xXXRRGGBB, which is what displays take.
void screen_copy_xrgb(const Screen *screen, void *pixels, size_t row_bytes);
