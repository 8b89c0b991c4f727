// The words of a session's pages. session.c decides which is shown.
#pragma once

#include "client/play/session.h"

// May overwrite the session's texts and its sequel.
SessionPage session_page_for_phase(Session *session);

// Of a study's latest round, once the server has sent the place that follows it.
RoundResult session_latest_result(const Session *session);

// Writes the next round's name to `round_title`, and why it is played again, if it is, to `text`.
void session_name_round(Session *session);
