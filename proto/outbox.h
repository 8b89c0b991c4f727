// What one side of a connection is about to send. The entries of many seats are gathered into
// shared packets, because a packet costs far more than an entry.
#pragma once

#include "common/base/delegate.h"
#include "proto/message.h"

typedef enum Channel {
    CHANNEL_RELIABLE,   // in order, and sent again until it arrives
    CHANNEL_UNRELIABLE, // for realtime frames, which are useless when late
    CHANNEL_COUNT,
} Channel;

typedef struct Packet {
    Channel channel;
    Span bytes;
} Packet;

DECLARE_DELEGATE(PacketDelegate, packet_delegate, const Packet)

// Set `batch_type` and bind `send` in a zeroed one.
typedef struct Outbox {
    const MessageType *batch_type;
    PacketDelegate send;
    struct {
        Bytes entries;
        size_t count;
    } batches[CHANNEL_COUNT];
    Bytes packet;
} Outbox;

// Adds one encoded entry. One that is too large for a datagram goes reliably.
void outbox_add_entry(Outbox *outbox, Channel channel, Span entry);

// Sends a message reliably, after the reliable entries added before it.
void outbox_send(Outbox *outbox, const MessageType *type, const void *body);

void outbox_flush(Outbox *outbox);

// Discards what is unsent. The outbox can be used again.
void outbox_free(Outbox *outbox);
