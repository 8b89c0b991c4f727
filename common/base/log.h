// The one logger: a line on standard error, as text or as JSON. libsimtrace never logs.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// From the most important to the least. log_line is the level `info`.
__attribute__((format(printf, 1, 2))) void log_error(const char *format, ...);
__attribute__((format(printf, 1, 2))) void log_warning(const char *format, ...);
__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);
__attribute__((format(printf, 1, 2))) void log_debug(const char *format, ...);

typedef struct LogSettings {
    int format, level;   // indices of the names below
    const char *program; // NULL for the process's name
} LogSettings;

// Change them only while no other thread logs.
extern LogSettings log_settings;
extern const char *const LOG_FORMAT_NAMES[], *const LOG_LEVEL_NAMES[];

// While this is on, a line that would have to wait for the log's reader is dropped, and so is one
// beyond the log's rate. The next line says how many were. Set it while no other thread logs.
void log_never_wait(bool on);
int64_t log_lines_dropped(void);
