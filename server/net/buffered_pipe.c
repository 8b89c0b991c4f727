#include "server/net/buffered_pipe.h"

// At most this much at a time, so that the handler can enforce its limits as the bytes come.
#define READ_BYTES 65536

typedef struct Write {
    uv_write_t request;
    Bytes bytes;
} Write;

void buffered_pipe_init(BufferedPipe *stream, uv_loop_t *loop, StreamHandler handler)
{
    *stream = (BufferedPipe){.handler = handler};
    uv_pipe_init(loop, &stream->pipe, 0);
}

static void offer_buffer(uv_handle_t *pipe, size_t suggested_size, uv_buf_t *buffer)
{
    (void)suggested_size;
    Bytes *received = &CONTAINER_OF(pipe, BufferedPipe, pipe)->received;
    array_reserve(received, READ_BYTES);
    *buffer = uv_buf_init((char *)received->items + received->count, READ_BYTES);
}

static void on_read(uv_stream_t *pipe, ssize_t size, const uv_buf_t *buffer)
{
    (void)buffer;
    BufferedPipe *stream = CONTAINER_OF(pipe, BufferedPipe, pipe);
    if (size > 0)
        stream->received.count += (size_t)size;
    if (size != 0)
        stream->handler(stream, size < 0);
}

void buffered_pipe_start_reading(BufferedPipe *stream)
{
    uv_read_start((uv_stream_t *)&stream->pipe, offer_buffer, on_read);
}

static void on_written(uv_write_t *request, int status)
{
    (void)status;
    Write *write = CONTAINER_OF(request, Write, request);
    array_free(&write->bytes);
    free(write);
}

void buffered_pipe_flush(BufferedPipe *stream)
{
    if (stream->unsent.count == 0)
        return;
    Write *write = memory_new(1, sizeof *write);
    write->bytes = stream->unsent;
    stream->unsent = (Bytes){0};
    uv_buf_t buffer = uv_buf_init((char *)write->bytes.items, (unsigned)write->bytes.count);
    if (uv_write(&write->request, (uv_stream_t *)&stream->pipe, &buffer, 1, on_written) != 0)
        on_written(&write->request, 0);
}

void buffered_pipe_free(BufferedPipe *stream)
{
    array_free(&stream->received);
    array_free(&stream->unsent);
}
