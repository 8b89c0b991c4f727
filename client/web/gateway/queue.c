#include "client/web/gateway/queue.h"

#define KEPT_CAPACITY_BYTES (256 * 1024)

void queue_push(Queue *queue, const Packet *packet)
{
    if (queue->taken > queue_size_bytes(queue)) {
        bytes_consume(&queue->bytes, queue->taken);
        queue->taken = 0;
    }
    if (queue->bytes.count == 0 && queue->bytes.capacity > KEPT_CAPACITY_BYTES)
        queue_free(queue);
    size_t size = 1 + packet->bytes.size;
    bytes_append(&queue->bytes, &size, sizeof size);
    array_push(&queue->bytes, (uint8_t)packet->channel);
    bytes_append(&queue->bytes, packet->bytes.data, packet->bytes.size);
}

bool queue_pop(Queue *queue, Span *message)
{
    if (queue_size_bytes(queue) == 0)
        return false;
    const uint8_t *next = queue->bytes.items + queue->taken;
    memcpy(&message->size, next, sizeof message->size);
    message->data = next + sizeof message->size;
    queue->taken += sizeof message->size + message->size;
    return true;
}

size_t queue_size_bytes(const Queue *queue)
{
    return queue->bytes.count - queue->taken;
}

void queue_free(Queue *queue)
{
    array_free(&queue->bytes);
    queue->taken = 0;
}
