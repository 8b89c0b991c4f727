// The parts of a visit that speak to the person: session_text.c has the words, and session_ui.c
// puts them on a screen.
#pragma once

#include "client/play/session.h"

// For the visit's phase. It may use `visit->text`.
SessionPage session_page_for(Session *session);

// Writes the next round's name to `round_title`, and why it is played again, if it is, to `text`.
void session_name_round(Session *session);

// Scrolls or answers the page.
void session_view_take(Session *session, const InputEvent *input_event, const Screen *screen);
