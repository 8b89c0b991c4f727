#include "client/dataset/report/survey.h"

#include "client/dataset/check/check.h"
#include "client/dataset/report/anonymise.h"
#include "client/dataset/report/hash_list.h"
#include "client/work/parallel.h"

static const Section *const SECTIONS[] = {
    &SECTION_OUTCOMES, &SECTION_SIZES,   &SECTION_LABELS,   &SECTION_ACTIONS, &SECTION_FILLED,
    &SECTION_SHOTS,    &SECTION_MATCHES, &SECTION_BRANCHES, &SECTION_REPLAYS, &SECTION_CAPTURE,
};

typedef struct Pass {
    Survey *survey;
    const Source *source;
    bool anonymous;
    HashList hashes;
    void *states[COUNT_OF(SECTIONS)];
} Pass;

typedef struct Desk {
    Reading reading, parent;
    bool has_valid_rows;
    Subject subject;
    HashLine hash_line;
} Desk;

static Subject compare_with_parent(const Source *source, const Episode *episode, Reading *parent)
{
    const char *parent_id = episode->row.parent_episode_id;
    if (episode->row.setup.mode != MODE_INPUT_REPLAY)
        return (Subject){episode, PARENT_NOT_NEEDED};
    if (!parent_id[0] || !source_has(source, parent_id))
        return (Subject){episode, PARENT_ABSENT};
    if (!source_read(source, parent_id, parent) || !check_rows(parent))
        return (Subject){episode, PARENT_INVALID};
    return (Subject){episode, PARENT_COMPARED, compare_episodes(&parent->episode, episode)};
}

static bool study_episode(void *context, void *own_desk, size_t index, Error *error)
{
    (void)error;
    const Pass *pass = context;
    Desk *desk = own_desk;
    Reading *reading = &desk->reading;
    // The two checks are apart, because a damaged image takes nothing from the truth of the rows.
    desk->has_valid_rows =
        source_read(pass->source, pass->source->names.items[index], reading) && check_rows(reading);
    if (desk->has_valid_rows) {
        check_images(reading);
        desk->subject = compare_with_parent(pass->source, &reading->episode, &desk->parent);
    }
    // Before hashing, or a guess at a name could be tested against the hash.
    if (pass->anonymous)
        anonymise_episode(&reading->episode.row);
    desk->hash_line = hash_line_of(reading);
    return true;
}

static bool add_episode(void *context, void *own_desk, size_t index, Error *error)
{
    Pass *pass = context;
    Survey *survey = pass->survey;
    const Desk *desk = own_desk;
    validity_add_episode(&survey->validity, &desk->reading, !desk->has_valid_rows);
    if (desk->has_valid_rows) {
        for (size_t i = 0; i < COUNT_OF(SECTIONS); i++)
            SECTIONS[i]->add(pass->states[i], &desk->subject);
        paths_add(&survey->paths, desk->subject.episode);
        sampler_offer(&survey->sampler, pass->source->names.items[index], desk->subject.episode);
    }
    return hash_list_add(&pass->hashes, &desk->hash_line, error);
}

static void tidy_desk(void *own_desk)
{
    Desk *desk = own_desk;
    reading_free(&desk->reading);
    reading_free(&desk->parent);
}

static bool survey_episodes(Pass *pass, Error *error)
{
    for (size_t i = 0; i < COUNT_OF(SECTIONS); i++)
        pass->states[i] = memory_new(1, SECTIONS[i]->state_size);
    size_t count = pass->source->names.count;
    Progress progress = progress_start((int64_t)count, "episodes");
    bool ok = parallel_run(
        &(Parallel){count, pass, sizeof(Desk), study_episode, add_episode, tidy_desk, &progress},
        error);
    for (size_t i = 0; i < COUNT_OF(SECTIONS); i++) {
        json_object_set_new(pass->survey->sections, SECTIONS[i]->key,
                            SECTIONS[i]->json(pass->states[i]));
        free(pass->states[i]);
    }
    sampler_choose(&pass->survey->sampler);
    return ok;
}

static void survey_source_itself(Survey *survey, const Source *source)
{
    Findings findings = {0};
    check_source(source, &findings);
    validity_add_source(&survey->validity, &findings);
    findings_free(&findings);
}

bool survey_run(Survey *survey, const Source *source, const ReportOptions *options,
                const Output *output, Error *error)
{
    *survey = (Survey){
        .sections = json_object(),
        .paths = paths_start(source->names.count),
        .sampler = {(size_t)options->sample},
    };
    Pass pass = {survey, source, options->anonymous};
    if (!hash_list_open(&pass.hashes, output, error))
        return false;
    survey_source_itself(survey, source);
    bool ok = survey_episodes(&pass, error);
    return hash_list_close(&pass.hashes, ok, &survey->combined_hash, error);
}

void survey_free(Survey *survey)
{
    validity_free(&survey->validity);
    json_decref(survey->sections);
    json_decref(survey->paths.maps);
    json_decref(survey->paths.match_maps);
    array_free(&survey->sampler.candidates);
}
