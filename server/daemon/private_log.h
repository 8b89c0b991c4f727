// A private daemon's log, in its store. Such a daemon may outlive the command that started it, and
// must not hold that command's standard error open.
#pragma once

#define PRIVATE_LOG_MAX_BYTES (1024 * 1024)

// Makes it the standard error of this process, and so of those that it starts.
void private_log_open(const char *store);

// If it is over the limit, only its newest lines are kept, which fill half of that.
void private_log_trim(const char *store);

// Trims it, or removes it if it is empty.
void private_log_close(const char *store);
