// A scenario check reads the files that scripts name, before any world asks for them.
#include "common/base/text.h"
#include "server/scenario/scenario_check.h"
#include "tests/unit/support/check.h"

#define TRIANGLE "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"

static void write_text(const char *folder, const char *name, const char *text)
{
    FILE *file = fopen(path_join(folder, name).text, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static bool has_mesh(const ScenarioCheck *check, const char *path, int32_t options)
{
    AssetRequest request = {ASSET_MESH, .mesh_options = options};
    TEXT_COPY(request.path, path);
    const CachedFile *file = file_cache_find(&check->cache, &request);
    return file && file->newest;
}

TEST(meshes_that_are_spawned_later_are_read_ahead_in_silence)
{
    char folder[] = "/tmp/simtrace-preload-XXXXXX";
    assert_non_null(mkdtemp(folder));
    write_text(folder, "yard.lua",
               "function Build(World) World:AddStart(FVector()) end -- it's \"absent.lua\"\n"
               "function Tick() World:SpawnMesh{ Mesh = 'rock.obj', Script = \"rock.lua\" } end\n"
               "local unused = 'broken.lua'");
    write_text(folder, "rock.lua",
               "function OnHit() World:SpawnMesh{ Mesh = \"a shard.obj\", YUp = true } end");
    write_text(folder, "broken.lua", "function(");
    write_text(folder, "rock.obj", "mtllib lost.mtl\n" TRIANGLE);
    write_text(folder, "a shard.obj", TRIANGLE);
    write_text(folder, "unnamed.obj", TRIANGLE);

    ScenarioCheck check = {.cache.creates_scripts = true, .path = "yard.lua"};
    TEXT_COPY(check.cache.folder.text, folder);
    for (int run = 0; run < 2; run++) {
        json_decref(check.warnings);
        param_rules_free(&check.param_rules);
        scenario_check_run(&check);
        assert_true(check.was_built);
        assert_int_equal(json_array_size(check.warnings), 0);
    }
    assert_true(has_mesh(&check, "rock.obj", 0));
    assert_true(has_mesh(&check, "a shard.obj", MESH_Y_UP));
    assert_false(has_mesh(&check, "unnamed.obj", 0));
    assert_null(fopen(path_join(folder, "absent.lua").text, "r"));
    scenario_check_free(&check);
    assert_true(folder_remove(folder));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(meshes_that_are_spawned_later_are_read_ahead_in_silence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
