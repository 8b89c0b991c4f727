// One function for each request of the control socket. Each replies to it, now or later.
#pragma once

#include "server/commands/command_context.h"

void command_change_invites(CommandContext *context, Request *request); // invite and revoke
void command_invites(CommandContext *context, Request *request);
void command_local_invite(CommandContext *context, Request *request);
void command_scenario_file(CommandContext *context, Request *request);
void command_delete(CommandContext *context, Request *request);
void command_replay(CommandContext *context, Request *request);
void command_import(CommandContext *context, Request *request);
void command_set_images(CommandContext *context, Request *request);
void command_study_new(CommandContext *context, Request *request);
void command_study_enrol(CommandContext *context, Request *request);
void command_study_withdraw(CommandContext *context, Request *request);
void command_offer(CommandContext *context, Request *request);
