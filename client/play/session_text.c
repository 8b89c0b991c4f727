#include "client/play/session_text.h"

#include <ctype.h>

#include "client/lib/client.h"
#include "common/base/text.h"

#define PLACE_IS_KEPT "Your place is kept. Open your link again to carry on."

static SessionPage notice(const char *title, const char *text)
{
    return (SessionPage){title, text, "", "", ""};
}

static SessionPage question(const char *title, const char *text, const char *yes, const char *no)
{
    return (SessionPage){title, text, "", yes, no};
}

static SessionPage instructions(Session *session)
{
    const StudyState *study_state = &session->client->study_state;
    const StudyBrief *brief = &study_state->brief;
    const StudyPlace *place = &study_state->place;
    bool is_new =
        place->round == 1 && place->attempt == 1 && place->practice == (brief->practice_rounds > 0);
    TEXT_FORMAT(
        session->text,
        "There %s %d round%s%s. You can stop at any time, and come back with the same link.",
        brief->rounds == 1 ? "is" : "are", brief->rounds, text_plural(brief->rounds),
        brief->practice_rounds ? ", after some practice" : "");
    return question(is_new ? "Instructions" : "Welcome back",
                    *study_state->instructions ? study_state->instructions : session->text,
                    is_new ? "Start" : "Carry on", "");
}

static SessionPage poor_link(Session *session)
{
    TEXT_FORMAT(session->text,
                "The server takes %d ms to answer, and %d%% of its answers came late or not at "
                "all. The game may stutter, and may miss some of what you do.\n\nIt can help to "
                "move closer to your router, use a cable, turn off a VPN, or pause downloads and "
                "video calls.",
                session->check.ping_ms, session->check.late_percent);
    return question("Your connection is poor", session->text, "Check again", "Play anyway");
}

static SessionPage with_code(const Session *session, const char *title, const char *text)
{
    return (SessionPage){title, text, session->client->study_state.place.completion_code, "", ""};
}

static SessionPage lost(Session *session)
{
    const Goodbye *goodbye = &session->client->link.goodbye;
    bool blames_link = text_equal(goodbye->code, "bad_invite") ||
                       text_equal(goodbye->code, "invite_required") ||
                       text_equal(goodbye->code, "wrong_server");
    if (blames_link) {
        TEXT_FORMAT(session->text, "%s.", goodbye->message);
        session->text[0] = (char)toupper((unsigned char)session->text[0]);
        return notice("This link does not work", session->text);
    }
    bool has_answered = goodbye->code[0] != '\0';
    TEXT_FORMAT(session->text, "%s%sThe cause: %s.", session->is_study ? PLACE_IS_KEPT : "",
                session->is_study ? "\n\n" : "",
                has_answered ? goodbye->message : session->error.message);
    return notice(has_answered ? "The server has closed the connection"
                               : "The server cannot be reached",
                  session->text);
}

static SessionPage left(Session *session)
{
    size_t count = session->saved.count;
    if (session->is_study)
        return notice("You have left the study", PLACE_IS_KEPT);
    bool has_failed = session->error.kind != ERROR_NONE;
    TEXT_FORMAT(session->text, "%zu episode%s been saved.%s%s", count,
                count == 1 ? " has" : "s have", has_failed ? "\n\nThe cause: " : "",
                has_failed ? session->error.message : "");
    return notice(has_failed ? "The game had to stop" : "Thank you for playing", session->text);
}

SessionPage session_page_for(Session *session)
{
    switch (session->phase) {
    case SESSION_WAITING:
        return notice(
            session->client->link.state == SERVER_CONNECTION_UP ? "One moment" : "Connecting", "");
    case SESSION_CONSENT:
        return question("Consent", session->client->study_state.consent, "I agree",
                        "I do not agree");
    case SESSION_INSTRUCTIONS:
        return instructions(session);
    case SESSION_CHECKING:
        return notice("Checking your connection", "This takes two seconds.");
    case SESSION_POOR_LINK:
        return poor_link(session);
    case SESSION_PLAYING:
        return notice(session->round_title, "");
    case SESSION_INTERRUPTED:
        TEXT_FORMAT(session->text,
                    "Your place is kept, and this costs you no retry.\n\nThe cause: %s.",
                    session->was_cut_off ? "the connection was lost" : session->game.error.message);
        return question("The round was interrupted", session->text, "Carry on", "");
    case SESSION_SECOND_TAB:
        return notice("This link is already open",
                      "It is open in another tab or window, and you can play in only one at a "
                      "time. Go back to that one, or close it: the study then carries on here "
                      "within a few seconds.");
    case SESSION_FINISHED:
        return with_code(session, "Thank you",
                         "You have played every round, and all of them are saved. Give this "
                         "completion code to the researcher:");
    case SESSION_USED_UP:
        return with_code(session, "This link is used up",
                         "Every round has already been played with it. Its completion code is:");
    case SESSION_DECLINED:
        return notice("You have not agreed",
                      "No play has been recorded. If you change your mind, open your link again.");
    case SESSION_REVOKED:
        return notice("This link no longer works",
                      "It has been revoked. If you did not expect that, ask the person who sent "
                      "it for a new one.");
    case SESSION_LOST:
        return lost(session);
    case SESSION_LEFT:
        break;
    }
    return left(session);
}

void session_name_round(Session *session)
{
    const StudyBrief *brief = &session->client->study_state.brief;
    const StudyPlace *place = &session->client->study_state.place;
    TEXT_FORMAT(session->round_title, "%s %d of %d", place->practice ? "Practice" : "Round",
                place->round, place->practice ? brief->practice_rounds : brief->rounds);
    session->text[0] = '\0';
    if (place->retries_used > 0)
        TEXT_FORMAT(session->text, "You missed the goal: retry %d of %d. ", place->retries_used,
                    brief->retries);
    else if (place->attempt > 1)
        TEXT_COPY(session->text, "It was interrupted, so it starts again. ");
    size_t length = strlen(session->text);
    text_copy(session->text + length, sizeof session->text - length, "Click or move to start.");
}
