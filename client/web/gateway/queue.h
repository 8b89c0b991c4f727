// A FIFO of messages, framed as on the WebSocket: a byte of channel, and then the message.
#pragma once

#include "proto/wire/send_buffer.h"

// A zeroed one is empty.
typedef struct Queue {
    Bytes bytes;
    size_t taken;
} Queue;

void queue_push(Queue *queue, const Packet *packet);
// Returns false if it is empty. The message lasts until the queue is next used.
bool queue_pop(Queue *queue, Span *message);
size_t queue_size_bytes(const Queue *queue);
void queue_free(Queue *queue);
