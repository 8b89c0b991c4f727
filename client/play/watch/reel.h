// One stored episode, ready to be shown at any frame.
#pragma once

#include "client/dataset/draw/panel.h"
#include "client/dataset/draw/stage.h"
#include "client/dataset/read/source.h"

// It starts zeroed, and must not move in memory.
typedef struct Reel {
    Reading reading;
    Error fault; // unless its kind is ERROR_NONE, there is nothing to show
    Panel panel;
    Stage *stage;      // NULL for a foreign episode, which has only its own images
    Stage *next_stage; // a frame ahead, so that neither has to go back
    Scene scratch;

    Image image;
    int32_t image_frame; // -1 for none
    Error image_fault;
    Bytes file;
} Reel;

// Replaces what the reel held. Returns false if it has a fault.
bool reel_load(Reel *reel, const Source *source, const char *name);
void reel_free(Reel *reel);

// The pawn's eye at a frame, or part of the way to the next.
Camera reel_camera(const Reel *reel, double frame);

// Likewise the world, which lasts until the next call. The reel has a stage.
const Scene *reel_scene(Reel *reel, double frame);

// The latest stored image at or before the frame. Returns NULL, and sets `image_fault`, if there is
// none or it cannot be read.
const Image *reel_image(Reel *reel, int32_t sim_frame);
