"""The commands of the guide to building a world, and of the GLB example, as they are written."""

import json
import os
import re

import numpy as np
from gltf_files import Gltf
from PIL import Image

from harness import ROOT, SIMTRACE, query, run, scalar, wait_for

BLOCK = re.compile(
    r"^(?:<!-- run: save (\S+) -->\n```\w+|```sh)\n(.*?)^```", re.DOTALL | re.MULTILINE
)


def commands_of(page):
    """The page's shell blocks, with a command in place of each block that the reader saves."""
    return [
        f"cat > {name} <<'END'\n{text}END" if name else text
        for name, text in BLOCK.findall((ROOT / "docs" / page).read_text())
    ]


BLOCKS = commands_of("guides/build-a-world.md")
PLAY = next(index for index, block in enumerate(BLOCKS) if block.startswith("simtrace play"))
EDITS = 3


def paste(block):
    path = f"{SIMTRACE.parent}:{os.environ['PATH']}"
    result = run("bash", "-e", "-o", "pipefail", "-c", block, env={**os.environ, "PATH": path})
    assert "warning" not in result.stderr
    return result.stdout


def shows_red_stripes(pixels):
    red, green, blue = np.asarray(pixels).astype(int).transpose(2, 0, 1)
    is_red = (red > 100) & (red > 3 * green) & (red > 3 * blue)
    return (np.diff(is_red.astype(int)) == 1).sum(axis=1).max() >= 3


def reloads(store):
    rows = query(store, "SELECT data FROM events WHERE event = 'reload' ORDER BY sim_frame")
    return [json.loads(row["data"])["ok"] for row in rows]


def test_it_leads_from_an_empty_folder_to_a_dataset_that_replays(desktop, store, monkeypatch):
    monkeypatch.chdir(store.parent)
    for block in BLOCKS[:PLAY]:
        paste(block)
    assert shows_red_stripes(Image.open("preview.png"))

    window = desktop.open(*BLOCKS[PLAY].split()[1:])
    wait_for(lambda: shows_red_stripes(desktop.screenshot()))
    wait_for(lambda: desktop.xdotool("key space") or query(store, "SELECT 1 FROM frames"))
    for count, block in enumerate(BLOCKS[PLAY + 1 :][:EDITS], 1):
        paste(block)
        wait_for(lambda count=count: len(reloads(store)) == count)
    assert window.quit()["episodes"] == 1
    assert reloads(store) == [True, False, True]

    *_, verdict = [paste(block) for block in BLOCKS[PLAY + 1 + EDITS :]]
    assert "11 of 11" in verdict
    assert (
        scalar(store, "SELECT sum(end_reason = 'goal' AND NOT script_errors) FROM episodes") == 10
    )
    first_images = store.glob("episodes/*bot*/rgb/000000.png")
    assert any(shows_red_stripes(Image.open(path)) for path in first_images)
    assert list(store.parent.glob("shards/**/*.tar"))


def test_the_glb_example_shows_the_model_in_lamplight(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = commands_of("reference/meshes.md")
    first = blocks.index("simtrace scenario new gallery\n")
    paste(blocks[first])
    gltf = Gltf()
    green = {"pbrMetallicRoughness": {"baseColorFactor": [0, 1, 0, 1]}}
    gltf.place(mesh=gltf.mesh(material=green), translation=[-0.5, 0, 0], scale=[1, 2, 1])
    (tmp_path / "gallery/statue.glb").write_bytes(gltf.glb())
    paste(blocks[first + 1])
    paste("simtrace collect dark --scenario gallery --episodes 1 --set lamp=0")

    def statue_color(pattern):
        image = Image.open(next(tmp_path.glob(f"{pattern}/rgb/000000.png")))
        return image.getpixel((image.width // 2, image.height // 2))

    lit, dark = statue_color("gallery-pictures"), statue_color("dark/episodes/*")
    assert lit[0] == lit[2] == 0 and lit[1] > 2 * dark[1] > 0
