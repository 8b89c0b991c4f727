#include "client/play/visit.h"

#include "client/lib/client.h"
#include "client/play/visit_page.h"
#include "common/base/text.h"

// After a reload, the server may hear of the new connection before the end of the old one.
#define RELOAD_NS (1500 * NS_PER_MS)

const char *const VISIT_PHASE_NAMES[] = {
    "waiting",    "consent",  "instructions", "checking", "poor_link", "playing", "interrupted",
    "second_tab", "finished", "used_up",      "declined", "revoked",   "lost",    "left",
};

static void enter(Visit *visit, VisitPhase phase)
{
    if (phase == visit->phase && visit->page_number > 0)
        return;
    visit->phase = phase;
    visit->page_number++;
    visit->first_row = 0;
    if (phase == VISIT_CHECKING)
        visit->check = link_check_start(visit->client);
    visit->page = visit_page_for(visit);
}

void visit_start(Visit *visit, SimtraceClient *client, const GamePlan *plan)
{
    *visit = (Visit){.client = client, .plan = *plan};
    enter(visit, VISIT_WAITING);
}

void visit_free(Visit *visit)
{
    game_free(&visit->game);
    array_free(&visit->saved);
}

static void lose_server(Visit *visit)
{
    const Uplink *link = &visit->client->link;
    if (visit->error.kind == ERROR_NONE)
        visit->error = link->error;
    enter(visit, text_equal(link->goodbye.code, "not_invited") ? VISIT_REVOKED : VISIT_LOST);
}

// Games

static void start_game(Visit *visit, const Screen *screen)
{
    GamePlan plan = visit->plan;
    if (visit->is_study) {
        visit_name_round(visit);
        plan = (GamePlan){.episodes = 1, plan.hands, visit->round_title, visit->text};
    }
    bool has_mouse = visit->game.has_mouse && visit->game.error.kind == ERROR_NONE;
    game_free(&visit->game);
    game_start(&visit->game, visit->client, &plan, screen);
    visit->game.has_mouse = has_mouse;
    visit->was_cut_off = false;
    enter(visit, VISIT_PLAYING);
}

static void end_game(Visit *visit)
{
    const Game *game = &visit->game;
    array_for_each (saved, &game->saved)
        array_push(&visit->saved, *saved);
    bool has_failed = game->error.kind != ERROR_NONE;
    visit->is_closed |= !visit->is_study || (game->is_quitting && !has_failed);
    if (visit->is_closed)
        visit->error = game->error;
    if (has_failed && visit->client->link.state == UPLINK_FAILED)
        lose_server(visit);
    else
        enter(visit, visit->is_closed ? VISIT_LEFT
                     : has_failed     ? VISIT_INTERRUPTED
                                      : VISIT_WAITING);
}

// A study

static VisitPhase phase_before_round(const Visit *visit)
{
    if (!visit->has_read)
        return VISIT_INSTRUCTIONS;
    if (visit->phase == VISIT_POOR_LINK && !visit->has_checked)
        return VISIT_POOR_LINK;
    return visit->has_checked ? VISIT_PLAYING : VISIT_CHECKING;
}

static VisitPhase phase_of_place(const Visit *visit)
{
    const SimtraceClient *client = visit->client;
    switch (client->enrolment.place.stage) {
    case STUDY_ELSEWHERE:
        return client_now_ns(client) - visit->second_since_ns > RELOAD_NS ? VISIT_SECOND_TAB
                                                                          : VISIT_WAITING;
    case STUDY_CONSENT:
        return visit->has_answered ? VISIT_WAITING : VISIT_CONSENT;
    case STUDY_DECLINED:
        return VISIT_DECLINED;
    case STUDY_READY:
        return phase_before_round(visit);
    case STUDY_FINISHED:
        return visit->was_unfinished ? VISIT_FINISHED : VISIT_USED_UP;
    case STUDY_BUSY:
        break;
    }
    return VISIT_WAITING;
}

static VisitPhase next_phase(Visit *visit)
{
    const SimtraceClient *client = visit->client;
    bool is_up = client->link.state == UPLINK_UP;
    visit->is_study = client->link.welcome.study[0] != '\0';
    if (is_up && !visit->is_study)
        return VISIT_PLAYING;
    if (!is_up || !client->enrolment.is_known) {
        visit->has_answered = false; // the answer may have been lost
        return VISIT_WAITING;
    }
    StudyStage stage = client->enrolment.place.stage;
    visit->was_unfinished |= stage != STUDY_FINISHED;
    if (stage != STUDY_ELSEWHERE)
        visit->second_since_ns = 0;
    else if (!visit->second_since_ns)
        visit->second_since_ns = client_now_ns(client);
    return phase_of_place(visit);
}

static void check_link(Visit *visit)
{
    if (link_check_update(&visit->check, visit->client))
        return;
    visit->has_checked = !visit->check.is_poor;
    if (visit->check.is_poor)
        enter(visit, VISIT_POOR_LINK);
}

static void follow_server(Visit *visit, const Screen *screen)
{
    SimtraceEvent event;
    bool is_alive = simtrace_poll(visit->client, 0, &event, NULL);
    if (visit->phase >= VISIT_FINISHED)
        return;
    if (!is_alive) {
        lose_server(visit);
    } else if (visit->phase != VISIT_INTERRUPTED) {
        VisitPhase phase = next_phase(visit);
        phase == VISIT_PLAYING ? start_game(visit, screen) : enter(visit, phase);
    }
    if (visit->phase == VISIT_CHECKING)
        check_link(visit);
    simtrace_flush(visit->client);
}

bool visit_update(Visit *visit, const Screen *screen)
{
    if (visit->phase == VISIT_PLAYING) {
        visit->was_cut_off |= !simtrace_is_connected(visit->client);
        if (game_update(&visit->game, screen))
            return true;
        end_game(visit);
    }
    if (!visit->is_closed)
        follow_server(visit, screen);
    return !visit->is_closed;
}

// The person

void visit_answer(Visit *visit, bool is_yes)
{
    if (!*(is_yes ? visit->page.yes : visit->page.no))
        return;
    VisitPhase phase = visit->phase;
    if (phase == VISIT_CONSENT && visit->client->link.state == UPLINK_UP) {
        outbox_send(&visit->client->link.outbox, &MESSAGE_CONSENT, &(ConsentAnswer){is_yes});
        visit->has_answered = true;
    }
    visit->has_read |= phase == VISIT_INSTRUCTIONS;
    visit->has_checked |= phase == VISIT_POOR_LINK && !is_yes;
    enter(visit, VISIT_WAITING);
}

void visit_take(Visit *visit, const Gesture *gesture, const Screen *screen)
{
    bool quits = gesture->kind == GESTURE_CLOSE ||
                 (gesture->kind == GESTURE_PRESS && gesture->button == BUTTON_ESCAPE);
    if (visit->phase == VISIT_PLAYING) {
        game_take(&visit->game, gesture);
        // The game may be ending by itself, and the visit would then go on.
        visit->is_closed |= quits;
    } else if (quits) {
        visit->is_closed = true;
        if (visit->phase < VISIT_FINISHED)
            enter(visit, VISIT_LEFT);
    } else {
        visit_view_take(visit, gesture, screen);
    }
}
