#include "server/study/participant_place.h"

#include "common/base/text.h"
#include "proto/control/completion_url.h"

int64_t participant_now_utc_ms(const Participant *participant)
{
    const ServerIo *io = participant->registry->admission->io;
    return io->utc_ms(io->context);
}

static bool has_played_all(const Participant *participant)
{
    const ParticipantRow *row = &participant->row;
    return (size_t)row->progress.rounds_done >=
           participant->entry->study.practice_seeds.count + row->seeds.count;
}

// 0 if there is no limit, or it is over.
static int64_t time_left_ms(const Participant *participant)
{
    const ParticipantRow *row = &participant->row;
    int64_t limit_ms = participant->entry->study.time_limit_s * INT64_C(1000);
    if (limit_ms == 0 || row->consent != CONSENT_GIVEN)
        return limit_ms;
    return MAX(row->consent_ms + limit_ms - participant_now_utc_ms(participant), 0);
}

static bool is_out_of_time(const Participant *participant)
{
    return participant->entry->study.time_limit_s > 0 && time_left_ms(participant) == 0 &&
           !has_played_all(participant);
}

StudyStage place_stage(const Participant *participant, const Connection *connection)
{
    const ParticipantRow *row = &participant->row;
    bool is_over =
        has_played_all(participant) || (is_out_of_time(participant) && !participant->seat);
    if (is_over && !participant->is_answering)
        return STUDY_FINISHED;
    if (connection != participant->holder)
        return STUDY_ELSEWHERE;
    if (participant->is_answering || participant->seat)
        return STUDY_BUSY;
    if (row->consent == CONSENT_GIVEN)
        return STUDY_READY;
    return participant->has_declined ? STUDY_DECLINED : STUDY_CONSENT;
}

StudyPlace place_of(const Connection *connection)
{
    const Participant *participant = connection->participant;
    const StudyProgress *progress = &participant->row.progress;
    int32_t practice_rounds = (int32_t)participant->entry->study.practice_seeds.count;
    bool practice = progress->rounds_done < practice_rounds;
    StudyPlace place = {place_stage(participant, connection), practice,
                        progress->rounds_done - (practice ? 0 : practice_rounds) + 1,
                        progress->attempts + 1, progress->retries_used};
    place.time_left_s = (int32_t)((time_left_ms(participant) + 999) / 1000);
    place.out_of_time = is_out_of_time(participant);
    // Waiting for the time to run out earns no code.
    if (place.stage == STUDY_FINISHED && progress->rounds_done > 0) {
        TEXT_COPY(place.completion_code, participant->row.completion_code);
        completion_url_fill(participant->entry->study.completion_url, place.completion_code,
                            participant->row.platform_id, place.completion_url);
    }
    return place;
}

void place_send(const Participant *participant)
{
    list_for_each (connection, &participant->registry->connections->all, Connection, link) {
        if (connection->participant == participant) {
            StudyPlace place = place_of(connection);
            send_buffer_send(&connection->send_buffer, &MESSAGE_PLACE, &place);
        }
    }
}

void place_check_time(Connection *connection)
{
    Participant *participant = connection->participant;
    if (participant->was_out_of_time || !is_out_of_time(participant))
        return;
    participant->was_out_of_time = true;
    if (participant->seat && participant->seat->frame.sim_frame < 0)
        seat_request_end(participant->seat, (SeatEnding){END_MANUAL_ABORT, STATUS_COMPLETE});
    place_send(participant);
}
