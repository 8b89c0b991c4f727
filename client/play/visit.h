// A person's time with a server, from connecting to leaving. In a study that is consent,
// instructions, a check of the connection, the rounds and the completion code. Otherwise it is one
// Game. Like a Game it never waits, and does no I/O but through libsimtrace.
//
// For each picture, give it the new gestures and update it. Then draw it; or, where there is a
// better way to show text, show `page` in every phase but VISIT_PLAYING and pass on the answers.
#pragma once

#include "client/play/game.h"
#include "client/play/link_check.h"

typedef enum VisitPhase {
    VISIT_WAITING, // for the server
    VISIT_CONSENT,
    VISIT_INSTRUCTIONS,
    VISIT_CHECKING,
    VISIT_POOR_LINK, // the person may check again, or play anyway
    VISIT_PLAYING,   // `game` has the screen
    VISIT_INTERRUPTED,
    VISIT_SECOND_TAB, // it goes on by itself once the first is closed

    // Nothing follows these.
    VISIT_FINISHED,
    VISIT_USED_UP, // the study had been finished before
    VISIT_DECLINED,
    VISIT_REVOKED,
    VISIT_LOST, // the server cannot be reached, or has failed
    VISIT_LEFT, // the person has quit, or a game outside a study is over
} VisitPhase;

// Such as "consent" and "second_tab".
extern const char *const VISIT_PHASE_NAMES[];

// Plain UTF-8, never markup. No member is NULL, and each lasts until the next call to the visit.
typedef struct VisitPage {
    const char *title;
    const char *text;     // with '\n' between its lines
    const char *code;     // the completion code, or ""
    const char *yes, *no; // the labels of the answers; "" for one that is not offered
} VisitPage;

typedef struct Visit {
    VisitPhase phase;
    VisitPage page;
    uint32_t page_number; // it changes whenever the phase or the page does
    bool is_study;
    Game game;                 // the latest; zeroed before the first
    Array(SavedEpisode) saved; // by the games that are over
    Error error;               // why it ended early, if it did

    SimtraceClient *client;
    GamePlan plan;
    LinkCheck check;
    bool has_answered, has_read, has_checked, was_unfinished, is_closed;
    bool was_cut_off; // during the latest game
    int64_t second_since_ns;
    int first_row; // of the page's text, as visit_draw shows it
    char text[2 * ERROR_MESSAGE_MAX];
    char round_title[64];
} Visit;

// Borrows the client, which need not be connected yet and must have no seats. In a study only the
// plan's hands are used. The visit must not move in memory.
void visit_start(Visit *visit, SimtraceClient *client, const GamePlan *plan);
void visit_free(Visit *visit);

// Goes to the game while there is one. Otherwise keys and clicks answer the page that visit_draw
// has drawn on `screen`.
void visit_take(Visit *visit, const Gesture *gesture, const Screen *screen);
// Does nothing unless the page offers that answer.
void visit_answer(Visit *visit, bool is_yes);

// Returns false once there is nothing more to show: the person has quit, or a game outside a study
// is over. `page` then still says what happened.
bool visit_update(Visit *visit, const Screen *screen);

void visit_draw(const Visit *visit, Screen *screen);
