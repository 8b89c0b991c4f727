// Batches outgoing messages. The entries of many seats are gathered into
// shared packets, because a packet costs far more than an entry.
#pragma once

#include "common/base/delegate.h"
#include "proto/wire/envelope.h"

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
typedef struct SendBuffer {
    const MessageType *batch_type;
    PacketDelegate send;
    struct {
        Bytes entries;
        size_t count;
    } batches[CHANNEL_COUNT];
    Bytes packet;
} SendBuffer;

// Adds one encoded entry. One that is too large for a datagram goes reliably.
void send_buffer_add_entry(SendBuffer *send_buffer, Channel channel, Span entry);

// Sends a message reliably, after the reliable entries added before it.
void send_buffer_send(SendBuffer *send_buffer, const MessageType *type, const void *body);

void send_buffer_flush(SendBuffer *send_buffer);

// Discards what is unsent. The buffer can be used again.
void send_buffer_free(SendBuffer *send_buffer);
