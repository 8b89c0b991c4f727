#include "proto/wire/send_buffer.h"

#include "proto/wire/limits.h"

#define ENVELOPE_MAX_BYTES 16
#define ENTRIES_MAX_BYTES (BATCH_MAX_BYTES - ENVELOPE_MAX_BYTES - SEAL_BYTES)

static void send_packet(SendBuffer *send_buffer, Channel channel)
{
    packet_delegate_execute(&send_buffer->send,
                            &(Packet){channel, bytes_span(&send_buffer->packet)});
    send_buffer->packet.count = 0;
}

static void flush_batch(SendBuffer *send_buffer, Channel channel)
{
    Bytes *entries = &send_buffer->batches[channel].entries;
    if (entries->count == 0)
        return;
    message_put_envelope(&send_buffer->packet, send_buffer->batch_type);
    wire_put_array(&send_buffer->packet, send_buffer->batches[channel].count);
    bytes_append(&send_buffer->packet, entries->items, entries->count);
    entries->count = 0;
    send_buffer->batches[channel].count = 0;
    send_packet(send_buffer, channel);
}

void send_buffer_add_entry(SendBuffer *send_buffer, Channel channel, Span entry)
{
    if (entry.size > ENTRIES_MAX_BYTES)
        channel = CHANNEL_RELIABLE;
    if (send_buffer->batches[channel].entries.count + entry.size > ENTRIES_MAX_BYTES)
        flush_batch(send_buffer, channel);
    bytes_append(&send_buffer->batches[channel].entries, entry.data, entry.size);
    send_buffer->batches[channel].count++;
}

void send_buffer_send(SendBuffer *send_buffer, const MessageType *type, const void *body)
{
    flush_batch(send_buffer, CHANNEL_RELIABLE);
    message_put(&send_buffer->packet, type, body);
    send_packet(send_buffer, CHANNEL_RELIABLE);
}

void send_buffer_flush(SendBuffer *send_buffer)
{
    for (Channel channel = 0; channel < CHANNEL_COUNT; channel++)
        flush_batch(send_buffer, channel);
}

void send_buffer_free(SendBuffer *send_buffer)
{
    for (Channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        array_free(&send_buffer->batches[channel].entries);
        send_buffer->batches[channel].count = 0;
    }
    array_free(&send_buffer->packet);
}
