// ServerIo's clocks and random bytes, from the system. They ignore `context`.
#pragma once

#include <stddef.h>
#include <stdint.h>

int64_t system_io_now_ns(void *context);
int64_t system_io_utc_ms(void *context);
// Only after sodium_init.
void system_io_random_bytes(void *context, uint8_t *bytes, size_t size);
