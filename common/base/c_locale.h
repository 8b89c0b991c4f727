// A library runs under its host's locale, in which strtod, printf and SQLite's JSON may take a
// comma for the decimal point. Our programs never leave the C locale.
#pragma once

#include <locale.h>

static inline locale_t c_locale_enter(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static inline void c_locale_leave(const locale_t *previous)
{
    freelocale(uselocale(*previous));
}

// Puts the calling thread, and no other, in the C locale until the enclosing block ends.
#define C_LOCALE_SCOPE \
    __attribute__((cleanup(c_locale_leave), unused)) const locale_t host_locale = c_locale_enter()
