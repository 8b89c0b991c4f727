// A libuv pipe with a buffer each way.
#pragma once

#include <uv.h>

#include "common/base/array.h"

typedef struct Stream Stream;

// Called when `received` has grown, or with `ended` once nothing more will come.
typedef void (*StreamHandler)(Stream *stream, bool ended);

struct Stream {
    uv_pipe_t pipe;
    Bytes received; // the handler removes what it has used
    Bytes unsent;   // append to it, then flush
    StreamHandler handler;
};

void stream_init(Stream *stream, uv_loop_t *loop, StreamHandler handler);
void stream_start_reading(Stream *stream);

// Never blocks. A broken pipe shows as the end of the stream.
void stream_flush(Stream *stream);

// Once the pipe has closed.
void stream_free(Stream *stream);
