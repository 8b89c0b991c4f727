// The flags of every command that connects to a running server.
#pragma once

#include "common/config/options.h"

// Each is NULL unless it was given, which is what SimtraceConnectOptions expects.
typedef struct ServerOptions {
    const char *address, *invite_file;
    Option table[3];
} ServerOptions;

// Clears the options, and returns the table that fills them: --server and --invite.
const Option *server_options_table(ServerOptions *options);
