#include "server/daemon/core/bulletin.h"

#include "common/asset/holding.h"
#include "common/base/text.h"

Step bulletin_step_of(const Seat *seat)
{
    const Pawn *pawn = &seat->match->world->pawns.items[seat->pawn];
    return (Step){
        .sim_frame = seat->frame.sim_frame,
        .last = pawn->end_reason != END_NONE,
        .filled = seat->frame.filled,
        .collision = seat->frame.collision,
        .reward = seat->frame.reward,
        .state_hash = seat->frame.state_hash,
        .shots_fired = pawn->shots_fired,
        .shots_hit = pawn->shots_hit,
        .last_shot_actor = pawn->last_shot_actor,
        .early_frames = seat->inputs.arrived_frames - 1 - seat->frame.sim_frame,
        .filled_frames = seat->filled_frames,
        .total_reward = seat->total_reward,
    };
}

void bulletin_step(const Audience *audience, Step step, const Snapshot *snapshot, Channel channel)
{
    Bytes *entry = &audience->connection->server->entry;
    step.seat = audience->number;
    entry->count = 0;
    step_put(entry, &step, snapshot);
    outbox_add_entry(&audience->connection->outbox, channel, bytes_span(entry));
}

void bulletin_assets(Audience *audience, const Seat *seat)
{
    const AssetSet *assets = &seat->match->director.assets;
    while (audience->assets_offered < assets->count) {
        Asset *asset = assets->items[audience->assets_offered++];
        if (asset->kind == ASSET_SCRIPT || !asset_set_add(&audience->connection->assets, asset))
            continue;
        audience->connection->rations.chunks_offered += 1 + asset->bytes.count / ASSET_CHUNK_BYTES;
        AssetOffer offer = {.size = (int64_t)asset->bytes.count};
        TEXT_COPY(offer.asset_id, asset->id);
        outbox_send(&audience->connection->outbox, &MESSAGE_ASSET, &offer);
    }
}

void bulletin_latest_step(Audience *audience, const Seat *seat, Channel channel)
{
    bulletin_assets(audience, seat);
    Snapshot *snapshot = &seat->server->snapshot;
    world_snapshot_for(seat->match->world, seat->pawn, audience->seen_world_frame, snapshot);
    bulletin_step(audience, bulletin_step_of(seat), snapshot, channel);
}

void bulletin_joined(Audience *audience, const Seat *seat, const char *token)
{
    const EpisodeRow unrecorded = {.setup = {.mode = MODE_BOT, .seed = seat->match->seed},
                                   .render_version = RENDER_VERSION};
    const EpisodeRow *episode = seat->recording ? &seat->recording->episode : &unrecorded;
    Joined joined = {.seat = audience->number,
                     .pawn = seat->pawn,
                     .scene = bytes_span(&seat->match->scene),
                     .mode = episode->setup.mode,
                     .seed = episode->setup.seed,
                     .match_size = MAX(seat->match->size, 1),
                     .sim_version = seat->match->world->sim_version,
                     .render_version = episode->render_version};
    joined.layout_seed = episode->parent_episode_id[0] ? episode->layout_seed : 0;
    TEXT_COPY(joined.scenario, episode->setup.scenario);
    TEXT_COPY(joined.match_id, episode->match_id);
    TEXT_COPY(joined.token, token);
    TEXT_COPY(joined.episode_id, episode->episode_id);
    TEXT_COPY(joined.client_name, episode->client_name);
    bulletin_assets(audience, seat);
    outbox_send(&audience->connection->outbox, &MESSAGE_JOINED, &joined);
    bulletin_latest_step(audience, seat, CHANNEL_RELIABLE);
}
