#include "client/doctor/checks.h"

#include <stdarg.h>
#include <stdio.h>

#include "client/util/interrupt.h"
#include "common/base/text.h"

void checks_add(CheckList *check_list, const char *name, CheckSeverity severity, const char *remedy,
                const char *format, ...)
{
    // What Ctrl-C cut short says nothing of the installation.
    if (!interrupt_check(&(Error){0}))
        return;
    Check check = {name, severity};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(check.detail, sizeof check.detail, format, arguments);
    va_end(arguments);
    TEXT_COPY(check.remedy, remedy ? remedy : "");
    text_make_printable(check.detail);
    text_make_printable(check.remedy);
    array_push(&check_list->checks, check);
    if (check_list->on_check)
        check_list->on_check(&check);
}
