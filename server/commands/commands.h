// What the control socket's requests do.
#pragma once

#include "server/daemon/daemon.h"

// A listener for ControlSocket.on_request, whose object is the Daemon.
void commands_handle(void *daemon, Request *request);

// For work that a stop would have to wait for. Returns whether it has failed the request.
bool command_refuse_if_stopping(const Daemon *daemon, Request *request);

void command_status(Daemon *daemon, Request *request);
void command_change_users(Daemon *daemon, Request *request); // invite and revoke
void command_invites(Daemon *daemon, Request *request);
void command_local_invite(Daemon *daemon, Request *request);
void command_scenario_file(Daemon *daemon, Request *request);
void command_delete(Daemon *daemon, Request *request);
void command_replay(Daemon *daemon, Request *request);
void command_import(Daemon *daemon, Request *request);
void command_set_images(Daemon *daemon, Request *request);
void command_study_new(Daemon *daemon, Request *request);
void command_study_enrol(Daemon *daemon, Request *request);
void command_study_withdraw(Daemon *daemon, Request *request);
