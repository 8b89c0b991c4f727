#include "common/script/sandbox/libc_interpose.h"

#include <math.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include "common/script/sandbox/portable_maths.h"

#define EXPORTED __attribute__((visibility("default")))

#define POWER_COST 40
#define FLOAT_TEXT_COST 30

static _Thread_local int64_t cost;

int64_t libc_interpose_take_cost(void)
{
    int64_t taken = cost;
    cost = 0;
    return taken;
}

void libc_interpose_must_be_linked(void)
{
}

EXPORTED double pow(double x, double y)
{
    cost += POWER_COST;
    return portable_pow(x, y);
}

// NOLINTBEGIN(bugprone-reserved-identifier): what glibc calls snprintf in a fortified library
int __vsnprintf_chk(char *text, size_t size, int flag, size_t room, const char *format, va_list);
int __snprintf_chk(char *text, size_t size, int flag, size_t room, const char *format, ...);

// 0/0 has its sign bit set on x86-64 and clear on aarch64.
EXPORTED int __snprintf_chk(char *text, size_t size, int flag, size_t room, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = __vsnprintf_chk(text, size, flag, room, format, arguments);
    va_end(arguments);
    if (strcmp(format, "%.14g") != 0)
        return length;
    cost += FLOAT_TEXT_COST;
    if (length != 4 || size <= 4 || strcmp(text, "-nan") != 0)
        return length;
    memcpy(text, "nan", sizeof "nan");
    return 3;
}
// NOLINTEND(bugprone-reserved-identifier)
