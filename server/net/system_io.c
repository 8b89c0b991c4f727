#include "server/net/system_io.h"

#include <sodium.h>

#include "common/base/clock.h"

int64_t system_io_now_ns(void *context)
{
    (void)context;
    return clock_now_ns();
}

int64_t system_io_utc_ms(void *context)
{
    (void)context;
    return clock_utc_ms();
}

void system_io_random_bytes(void *context, uint8_t *bytes, size_t size)
{
    (void)context;
    randombytes_buf(bytes, size);
}
