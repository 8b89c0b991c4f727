#include "client/play/visit_page.h"

#include <ctype.h>

#include "client/lib/client.h"
#include "common/base/text.h"

#define PLACE_IS_KEPT "Your place is kept. Open your link again to carry on."

static VisitPage notice(const char *title, const char *text)
{
    return (VisitPage){title, text, "", "", ""};
}

static VisitPage question(const char *title, const char *text, const char *yes, const char *no)
{
    return (VisitPage){title, text, "", yes, no};
}

static VisitPage instructions(Visit *visit)
{
    const Enrolment *enrolment = &visit->client->enrolment;
    const StudyBrief *brief = &enrolment->brief;
    const StudyPlace *place = &enrolment->place;
    bool is_new =
        place->round == 1 && place->attempt == 1 && place->practice == (brief->practice_rounds > 0);
    TEXT_FORMAT(
        visit->text,
        "There %s %d round%s%s. You can stop at any time, and come back with the same link.",
        brief->rounds == 1 ? "is" : "are", brief->rounds, text_plural(brief->rounds),
        brief->practice_rounds ? ", after some practice" : "");
    return question(is_new ? "Instructions" : "Welcome back",
                    *enrolment->instructions ? enrolment->instructions : visit->text,
                    is_new ? "Start" : "Carry on", "");
}

static VisitPage poor_link(Visit *visit)
{
    TEXT_FORMAT(visit->text,
                "The server takes %d ms to answer, and %d%% of its answers came late or not at "
                "all. The game may stutter, and may miss some of what you do.\n\nIt can help to "
                "move closer to your router, use a cable, turn off a VPN, or pause downloads and "
                "video calls.",
                visit->check.ping_ms, visit->check.late_percent);
    return question("Your connection is poor", visit->text, "Check again", "Play anyway");
}

static VisitPage with_code(const Visit *visit, const char *title, const char *text)
{
    return (VisitPage){title, text, visit->client->enrolment.place.completion_code, "", ""};
}

static VisitPage lost(Visit *visit)
{
    const Goodbye *goodbye = &visit->client->link.goodbye;
    bool blames_link = text_equal(goodbye->code, "bad_invite") ||
                       text_equal(goodbye->code, "invite_required") ||
                       text_equal(goodbye->code, "wrong_server");
    if (blames_link) {
        TEXT_FORMAT(visit->text, "%s.", goodbye->message);
        visit->text[0] = (char)toupper((unsigned char)visit->text[0]);
        return notice("This link does not work", visit->text);
    }
    bool has_answered = goodbye->code[0] != '\0';
    TEXT_FORMAT(visit->text, "%s%sThe cause: %s.", visit->is_study ? PLACE_IS_KEPT : "",
                visit->is_study ? "\n\n" : "",
                has_answered ? goodbye->message : visit->error.message);
    return notice(has_answered ? "The server has closed the connection"
                               : "The server cannot be reached",
                  visit->text);
}

static VisitPage left(Visit *visit)
{
    size_t count = visit->saved.count;
    if (visit->is_study)
        return notice("You have left the study", PLACE_IS_KEPT);
    bool has_failed = visit->error.kind != ERROR_NONE;
    TEXT_FORMAT(visit->text, "%zu episode%s been saved.%s%s", count, count == 1 ? " has" : "s have",
                has_failed ? "\n\nThe cause: " : "", has_failed ? visit->error.message : "");
    return notice(has_failed ? "The game had to stop" : "Thank you for playing", visit->text);
}

VisitPage visit_page_for(Visit *visit)
{
    switch (visit->phase) {
    case VISIT_WAITING:
        return notice(visit->client->link.state == UPLINK_UP ? "One moment" : "Connecting", "");
    case VISIT_CONSENT:
        return question("Consent", visit->client->enrolment.consent, "I agree", "I do not agree");
    case VISIT_INSTRUCTIONS:
        return instructions(visit);
    case VISIT_CHECKING:
        return notice("Checking your connection", "This takes two seconds.");
    case VISIT_POOR_LINK:
        return poor_link(visit);
    case VISIT_PLAYING:
        return notice(visit->round_title, "");
    case VISIT_INTERRUPTED:
        TEXT_FORMAT(visit->text,
                    "Your place is kept, and this costs you no retry.\n\nThe cause: %s.",
                    visit->was_cut_off ? "the connection was lost" : visit->game.error.message);
        return question("The round was interrupted", visit->text, "Carry on", "");
    case VISIT_SECOND_TAB:
        return notice("This link is already open",
                      "It is open in another tab or window, and you can play in only one at a "
                      "time. Go back to that one, or close it: the study then carries on here "
                      "within a few seconds.");
    case VISIT_FINISHED:
        return with_code(visit, "Thank you",
                         "You have played every round, and all of them are saved. Give this "
                         "completion code to the researcher:");
    case VISIT_USED_UP:
        return with_code(visit, "This link is used up",
                         "Every round has already been played with it. Its completion code is:");
    case VISIT_DECLINED:
        return notice("You have not agreed",
                      "No play has been recorded. If you change your mind, open your link again.");
    case VISIT_REVOKED:
        return notice("This link no longer works",
                      "It has been revoked. If you did not expect that, ask the person who sent "
                      "it for a new one.");
    case VISIT_LOST:
        return lost(visit);
    case VISIT_LEFT:
        break;
    }
    return left(visit);
}

void visit_name_round(Visit *visit)
{
    const StudyBrief *brief = &visit->client->enrolment.brief;
    const StudyPlace *place = &visit->client->enrolment.place;
    TEXT_FORMAT(visit->round_title, "%s %d of %d", place->practice ? "Practice" : "Round",
                place->round, place->practice ? brief->practice_rounds : brief->rounds);
    visit->text[0] = '\0';
    if (place->retries_used > 0)
        TEXT_FORMAT(visit->text, "You missed the goal: retry %d of %d. ", place->retries_used,
                    brief->retries);
    else if (place->attempt > 1)
        TEXT_COPY(visit->text, "It was interrupted, so it starts again. ");
    size_t length = strlen(visit->text);
    text_copy(visit->text + length, sizeof visit->text - length, "Click or move to start.");
}
