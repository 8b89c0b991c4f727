#include "proto/outbox.h"

#include "proto/limits.h"

#define ENVELOPE_MAX_BYTES 16
#define ENTRIES_MAX_BYTES (BATCH_MAX_BYTES - ENVELOPE_MAX_BYTES - SEAL_BYTES)

static void send_packet(Outbox *outbox, Channel channel)
{
    packet_delegate_execute(&outbox->send, &(Packet){channel, bytes_span(&outbox->packet)});
    outbox->packet.count = 0;
}

static void flush_batch(Outbox *outbox, Channel channel)
{
    Bytes *entries = &outbox->batches[channel].entries;
    if (entries->count == 0)
        return;
    message_put_envelope(&outbox->packet, outbox->batch_type);
    wire_put_array(&outbox->packet, outbox->batches[channel].count);
    bytes_append(&outbox->packet, entries->items, entries->count);
    entries->count = 0;
    outbox->batches[channel].count = 0;
    send_packet(outbox, channel);
}

void outbox_add_entry(Outbox *outbox, Channel channel, Span entry)
{
    if (entry.size > ENTRIES_MAX_BYTES)
        channel = CHANNEL_RELIABLE;
    if (outbox->batches[channel].entries.count + entry.size > ENTRIES_MAX_BYTES)
        flush_batch(outbox, channel);
    bytes_append(&outbox->batches[channel].entries, entry.data, entry.size);
    outbox->batches[channel].count++;
}

void outbox_send(Outbox *outbox, const MessageType *type, const void *body)
{
    flush_batch(outbox, CHANNEL_RELIABLE);
    message_put(&outbox->packet, type, body);
    send_packet(outbox, CHANNEL_RELIABLE);
}

void outbox_flush(Outbox *outbox)
{
    for (Channel channel = 0; channel < CHANNEL_COUNT; channel++)
        flush_batch(outbox, channel);
}

void outbox_free(Outbox *outbox)
{
    for (Channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        array_free(&outbox->batches[channel].entries);
        outbox->batches[channel].count = 0;
    }
    array_free(&outbox->packet);
}
