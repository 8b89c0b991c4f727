// Draws the images of any number of episodes, and writes them into a store.
#pragma once

#include "proto/messages/capture_messages.h"

typedef struct CaptureWorker CaptureWorker;

// Borrows `store`.
CaptureWorker *capture_worker_create(const char *store);
void capture_worker_destroy(CaptureWorker *worker);

// Fails only for a message that no daemon would send.
bool capture_worker_add_asset(CaptureWorker *worker, Span bytes, Error *error);
// Only while no capture stream is open.
void capture_worker_forget_assets(CaptureWorker *worker);

bool capture_worker_open_stream(CaptureWorker *worker, const CaptureOpen *open, Error *error);
void capture_worker_close_stream(CaptureWorker *worker, CaptureStreamId capture_stream);

// Writes both files, or neither.
CaptureDrawn capture_worker_draw(CaptureWorker *worker, const CaptureDraw *draw);
