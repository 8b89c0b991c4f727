#include "client/cli/episode_arg.h"

#include "client/dataset/check/check.h"

bool episode_arg_open(EpisodeArg *episode_arg, const Command *call, const FrameChoice *frames,
                      Error *error)
{
    const char *const *arguments = call->arguments.items;
    LoadedEpisode *loaded = &episode_arg->loaded;
    if (!source_open(&episode_arg->source, arguments[0], (EpisodeFilter){arguments + 1, 1}, error))
        return false;
    if (episode_arg->source.names.count > 1)
        return error_input(error, "%s has %zu episodes. Give one of them: simtrace show %s %s",
                           arguments[1], episode_arg->source.names.count, arguments[0],
                           arguments[1]);
    if (!source_read(&episode_arg->source, episode_arg->source.names.items[0], loaded))
        return loaded_episode_is_valid(loaded, ERROR_INPUT, error);
    if (!frame_choice_resolve(frames, (FrameRange){0, loaded->episode.row.frame_count},
                              loaded->episode.row.episode_id, &episode_arg->range, error))
        return false;
    if (frames->text)
        check_frames(loaded, episode_arg->range);
    else
        check_rows(loaded);
    return loaded_episode_is_valid(loaded, loaded->was_read ? ERROR_FAILED : ERROR_INPUT, error);
}

void episode_arg_close(EpisodeArg *episode_arg)
{
    loaded_episode_free(&episode_arg->loaded);
    source_close(&episode_arg->source);
}
