// The parts of a visit that speak to the person: visit_page.c has the words, and visit_view.c puts
// them on a screen.
#pragma once

#include "client/play/visit.h"

// For the visit's phase. It may use `visit->text`.
VisitPage visit_page_for(Visit *visit);

// Writes the next round's name to `round_title`, and why it is played again, if it is, to `text`.
void visit_name_round(Visit *visit);

// Scrolls or answers the page.
void visit_view_take(Visit *visit, const Gesture *gesture, const Screen *screen);
