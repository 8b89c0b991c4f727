// The daemon's figures in Prometheus's text format. docs/reference/server.md lists them.
#pragma once

#include "common/base/array.h"

// A MetricsWriter, whose context is a DaemonView. It reads counters that are kept anyway, so its
// cost does not grow with the load.
void metrics_write(void *context, Bytes *text);
