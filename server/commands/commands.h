// Dispatches the control socket's requests by name.
#pragma once

#include "server/commands/command_context.h"

// A listener for ControlSocket.on_request, whose object is the CommandContext.
void commands_handle(void *object, Request *request);
