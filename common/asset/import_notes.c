#include "common/asset/import_notes.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/base/error.h"
#include "common/base/text.h"

#define WARNINGS_MAX 32

void import_warn(ImportNotes *notes, const char *format, ...)
{
    char text[ERROR_MESSAGE_MAX] = "there are more warnings than these";
    if (notes->warnings.count > WARNINGS_MAX)
        return;
    va_list arguments;
    va_start(arguments, format);
    if (notes->warnings.count < WARNINGS_MAX)
        vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    text_make_printable(text);
    array_push(&notes->warnings, text_duplicate(text));
}

void import_notes_free(ImportNotes *notes)
{
    array_for_each (warning, &notes->warnings)
        free(*warning);
    array_for_each (path, &notes->paths)
        free(*path);
    array_free(&notes->warnings);
    array_free(&notes->paths);
    array_free(&notes->materials);
    *notes = (ImportNotes){0};
}
