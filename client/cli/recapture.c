#include "client/cli/call.h"

bool cli_recapture(Call *call, Error *error)
{
    (void)call;
    return error_input(error, "this command is not written yet");
}
