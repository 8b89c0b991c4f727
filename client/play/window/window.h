// A window on the desktop, with its keyboard, mouse and gamepads. Only simtrace-play has it,
// because it is the one thing that needs SDL2.
#pragma once

#include "client/play/screen.h"
#include "common/base/error.h"

typedef struct Window Window;

// The size is in the desktop's units, which on a dense display are more than a pixel. The window
// appears with its first picture. Fails, saying what to do, if there is no display. It calls
// interrupt_catch, and such a signal is then an INPUT_EVENT_CLOSE.
Window *window_open(int width, int height, bool fullscreen, Error *error);
void window_close(Window *window);

// It lasts as long as the window, and follows the window's size.
Screen *window_screen(Window *window);

// Returns false when there are no more for now. The window handles F11 itself.
bool window_next_input_event(Window *window, InputEvent *input_event);

// Shows the screen, and returns when the display is ready for another picture.
bool window_show(Window *window, Error *error);
