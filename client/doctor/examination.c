#include "client/doctor/examination.h"

#include <stdarg.h>
#include <stdio.h>

#include "client/work/interrupt.h"
#include "common/base/text.h"

void examination_add(Examination *examination, const char *name, Grade grade, const char *remedy,
                     const char *format, ...)
{
    // What Ctrl-C cut short says nothing of the installation.
    if (!interrupt_check(&(Error){0}))
        return;
    Check check = {name, grade};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(check.detail, sizeof check.detail, format, arguments);
    va_end(arguments);
    TEXT_COPY(check.remedy, remedy ? remedy : "");
    text_make_printable(check.detail);
    text_make_printable(check.remedy);
    array_push(&examination->checks, check);
    if (examination->on_check)
        examination->on_check(&check);
}
