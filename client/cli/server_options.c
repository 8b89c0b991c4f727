#include "client/cli/server_options.h"

#include "proto/wire/limits.h"

const Option *server_options_table(ServerOptions *options)
{
    *options = (ServerOptions){
        .table =
            {
                {"--server", "HOST:PORT",
                 "where simtraced listens (default: the invite's, or " DEFAULT_ADDRESS ")",
                 .text = &options->address},
                {"--invite", "FILE", "the file that holds your invite to that server",
                 .text = &options->invite_file},
                {0},
            },
    };
    return options->table;
}
