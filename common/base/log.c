#include "common/base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/base/text.h"

void log_line(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    text_make_printable(message);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, message);
}
