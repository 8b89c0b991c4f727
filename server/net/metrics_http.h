// Answers `GET /metrics` on a loopback TCP port. It never waits for a client, and bounds their
// number, their rate, their requests and their time, so that none can disturb the tick.
#pragma once

#include <uv.h>

#include "common/base/array.h"
#include "common/base/error.h"
#include "common/base/list.h"
#include "proto/wire/enet_host.h"

typedef void MetricsWriter(void *context, Bytes *text);

// A zeroed one is closed.
typedef struct MetricsHttp {
    char address[ADDRESS_TEXT_SIZE]; // empty unless it listens
    MetricsWriter *write;
    void *context;

    uv_tcp_t listener;
    uv_timer_t timer;
    int accepts_left;            // in this interval
    bool has_pending_connection; // libuv holds it, and accepts no other meanwhile
    List scrapers;               // the oldest first
} MetricsHttp;

// Takes PORT or HOST:PORT, and refuses a host that is not loopback.
bool metrics_address_parse(const char *text, ENetAddress *address, Error *error);

// Set `write` and `context` first. Close it even if this fails. It must not move in memory.
bool metrics_http_listen(MetricsHttp *http, uv_loop_t *loop, ENetAddress address, Error *error);
void metrics_http_close(MetricsHttp *http);
