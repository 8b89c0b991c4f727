#include "tests/fuzz/support/handling.h"

#include "common/base/text.h"
#include "common/render/renderer.h"
#include "common/scene/raycast.h"
#include "common/sim/movement.h"

void fuzz_handle_asset(const Asset *asset)
{
    if (asset->kind == ASSET_SCRIPT)
        return;
    ActorSnapshot actor = {.pose = pose_at((Vec3){100, 0, 0}),
                           .body = {"it", "box", "", {100, 100, 100}, ACTOR_SOLID, 0xffffff}};
    text_format(asset->kind == ASSET_MESH ? actor.body.mesh : actor.body.texture, ASSET_ID_SIZE,
                "%s", asset->id);
    Scene scene;
    scene_init(&scene);
    if (scene_apply(&scene, &actor, &(AssetSet){(Asset **)&asset, 1})) {
        PawnState pawn = {{-100, 10, 0}};
        scene_raycast(&scene, (Ray){pawn.position_cm, {1, 0, 0}, 1000}, ACTOR_BLOCKS_SHOTS);
        Image image = image_create(24, 16);
        Renderer *renderer = renderer_create(render_best_path());
        renderer_draw(renderer, &scene, pawn_camera(&pawn), &image);
        if (asset->mesh && asset->mesh->rig) {
            scene.actors.items[0].animation = (Animation){{1, 0, 1, true}, {2, -9, -1, true}, 20};
            scene.clock_frames = 7;
            renderer_draw(renderer, &scene, pawn_camera(&pawn), &image);
        }
        renderer_destroy(renderer);
        image_free(&image);
        pawn.position_cm.x = 60;
        movement_step(&scene, &pawn, &(Action){.move_forward = 1});
    }
    scene_free(&scene);
}
