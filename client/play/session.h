// A person's session with a server, from connecting to leaving. In a study that is consent,
// instructions, a check of the connection, the rounds and the completion code. Otherwise it is one
// Game. Like a Game it never waits, and does no I/O but through libsimtrace.
//
// For each display frame, give it the new input events and update it. Then draw it; or, where there
// is a better way to show text, show `page` in every phase but SESSION_PLAYING and pass on the
// answers.
#pragma once

#include "client/play/game.h"
#include "client/play/link_check.h"
#include "client/play/round_result.h"

typedef enum SessionPhase {
    SESSION_WAITING, // for the server
    SESSION_CONSENT,
    SESSION_INSTRUCTIONS,
    SESSION_CHECKING,
    SESSION_POOR_LINK, // the person may check again, or play anyway
    SESSION_PLAYING,   // `game` has the screen
    SESSION_RESULT,    // of a study's round
    SESSION_INTERRUPTED,
    SESSION_SECOND_TAB, // it goes on by itself once the first is closed

    // Nothing follows these.
    SESSION_FINISHED,
    SESSION_USED_UP, // the study had been finished before
    SESSION_OUT_OF_TIME,
    SESSION_DECLINED,
    SESSION_REVOKED,
    SESSION_LOST, // the server cannot be reached, or has failed
    SESSION_LEFT, // the person has quit, or a game outside a study is over
} SessionPhase;

// Such as "consent" and "second_tab".
extern const char *const SESSION_PHASE_NAMES[];

// Plain UTF-8, never markup. No member is NULL, and each lasts until the next call to the session.
typedef struct SessionPage {
    const char *title;
    const char *text;     // with '\n' between its lines
    const char *code;     // the completion code, or ""
    const char *yes, *no; // the labels of the answers; "" for one that is not offered
} SessionPage;

// What a front end that can start a new session should offer on the last page of this one.
typedef enum SessionSequel {
    SEQUEL_NONE,
    SEQUEL_PLAY_AGAIN,
    SEQUEL_RETRY,
    SEQUEL_RETRY_OR_CHOOSE, // the server is there, and may have another world to give
} SessionSequel;

typedef struct Session {
    SessionPhase phase;
    SessionPage page;
    uint32_t page_number; // it changes whenever the phase or the page does
    SessionSequel sequel;
    bool is_study;
    Game game;                 // the latest; zeroed before the first
    Array(SavedEpisode) saved; // by the games that are over
    Error error;               // why it ended early, if it did

    SimtraceClient *client;
    GamePlan plan;
    const char *link; // borrowed. Set it before the first update, to give a study a platform's id.
    LinkCheck check;
    bool has_answered, has_read, has_checked, was_unfinished, is_closed;
    bool was_cut_off;        // during the latest game
    bool has_result_to_show; // of that game, if it was a round
    StudyPlace round_place;  // as that round began
    int64_t second_since_ns, entered_ns;
    int64_t clicked_ns; // when a click last answered a page that session_draw drew
    int first_row;      // of the page's text, as session_draw shows it
    char text[2 * ERROR_MESSAGE_MAX];
    char round_title[64], result_title[192];
    Bytes study_text; // a page's text that may be longer than `text`
} Session;

// Borrows the client, which need not be connected yet and must have no seats. In a study only the
// plan's input settings are used. The session must not move in memory.
void session_start(Session *session, SimtraceClient *client, const GamePlan *plan);
void session_free(Session *session);

// Goes to the game while there is one. Otherwise keys and clicks answer the page that session_draw
// has drawn on `screen`.
void session_handle_input(Session *session, const InputEvent *input_event, const Screen *screen);
// Does nothing unless the page offers that answer.
void session_answer(Session *session, bool is_yes);
static inline bool session_shows_result(const Session *session)
{
    return session->phase == SESSION_RESULT || session->phase == SESSION_INTERRUPTED;
}
// Where the page sends someone who has finished, or "".
const char *session_completion_url(const Session *session);
// Ends the session. A running game must also be given the event that quits it.
void session_quit(Session *session);

// Returns false once there is nothing more to show: the person has quit, or a game outside a study
// is over. `page` then still says what happened.
bool session_update(Session *session, const Screen *screen);

void session_draw(const Session *session, Screen *screen);
