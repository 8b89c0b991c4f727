// Gives back the motion that SDL loses from a mouse that reports more than 1000 times a second.
//
// While SDL holds the pointer, X11 sends it each report twice, so it drops any that has the same
// millisecond and motion as the one before. A fast mouse makes such reports of its own. Every
// second one that SDL drops is therefore real. Where SDL drops none, nothing is added.
#pragma once

#include <SDL.h>
#include <stdbool.h>

typedef struct FastMouse {
    SDL_Event motion; // the latest that SDL gave
    bool has_moved;   // since the latest report
    unsigned long report_ms;
    double report[2];
    bool gave_motion; // that report did
    int drops;        // of reports that were the same as it
} FastMouse;

// Call once the video has been started. `mouse` starts zeroed, and must last until SDL_Quit.
void fast_mouse_install(FastMouse *mouse);
