// The one logger: a line on standard error, led by the program's name. Libraries never log.
#pragma once

__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);
