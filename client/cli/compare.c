#include "client/cli/call.h"

bool cli_compare(Call *call, Error *error)
{
    (void)call;
    return error_input(error, "this command is not written yet");
}
