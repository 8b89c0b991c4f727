// The machine's clocks. The simulation never reads them.
#pragma once

#include <stdint.h>

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

// Since some fixed moment. It never jumps.
int64_t clock_now_ns(void);
// Since 1970.
int64_t clock_utc_ms(void);
void clock_sleep_ms(int duration_ms);
