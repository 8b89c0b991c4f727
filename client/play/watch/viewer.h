// The spectator's camera and display modes: the pawn's eye or a free camera, and any sensor.
#pragma once

#include "client/dataset/draw/depth_colormap.h"
#include "client/play/hud.h"
#include "client/play/input_settings.h"
#include "client/play/interpolation.h"

typedef struct Viewer {
    InputSettings input_settings;
    Sensor sensor;
    bool shows_help, hides_hud;
    bool is_free, is_quitting;
    bool held[BUTTON_COUNT];
    Camera eye, free_camera;
    int64_t drawn_ns;
    HudLines legend; // of the sensor that was last drawn
    DepthColormap colormap;
} Viewer;

void viewer_init(Viewer *viewer, InputSettings input_settings, Sensor sensor);
void viewer_handle_input(Viewer *viewer, const InputEvent *input_event);

// Each fills the top `height` rows of the screen. The first marks the pawn if the camera is free.
// The second scales a stored image to fit, or returns false if the sensor is not stored.
void viewer_draw_world(Viewer *viewer, Screen *screen, const InterpolatedView *view, CameraDef lens,
                       int height, int64_t now_ns);
bool viewer_draw_image(Viewer *viewer, Screen *screen, const Image *image, int height);

// Adds the viewer's own lines to the HUD, and draws it. The help lists `keys` before its own.
void viewer_draw_hud(Viewer *viewer, Screen *screen, Hud *hud, const KeyHelp *keys, int height);
