// A libuv pipe with a buffer each way.
#pragma once

#include <uv.h>

#include "common/base/array.h"

typedef struct BufferedPipe BufferedPipe;

// Called when `received` has grown, or with `ended` once nothing more will come.
typedef void (*StreamHandler)(BufferedPipe *stream, bool ended);

struct BufferedPipe {
    uv_pipe_t pipe;
    Bytes received; // the handler removes what it has used
    Bytes unsent;   // append to it, then flush
    StreamHandler handler;
};

void buffered_pipe_init(BufferedPipe *stream, uv_loop_t *loop, StreamHandler handler);
void buffered_pipe_start_reading(BufferedPipe *stream);

// Never blocks. A broken pipe shows as the end of the stream.
void buffered_pipe_flush(BufferedPipe *stream);

// Once the pipe has closed.
void buffered_pipe_free(BufferedPipe *stream);
