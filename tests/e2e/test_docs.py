"""The documentation's queries run, its links lead somewhere, and it keeps up with the programs."""

import re
from functools import cache

from small_worlds import write_world

from harness import ROOT, query, run, scalar, simtrace, simtrace_json

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SOURCES = [
    path
    for top in ("common", "proto", "server", "client", "local")
    for path in (ROOT / top).rglob("*")
    if path.suffix in (".c", ".h", ".py")
]


@cache
def commands():
    """Each command's name and its help."""
    names = re.findall(r"^  (\w+(?: \w+)?)  ", simtrace("--help").stdout, re.MULTILINE)
    assert "collect" in names and "study new" in names
    return {name: simtrace(*name.split(), "--help").stdout for name in names}


def test_the_queries_run_and_the_last_gives_inputs_that_replay_exactly(store, tmp_path):
    body = "World:SpawnBox{ Location = FVector(0, 900, 900), Mass = 1 }"
    simtrace("collect", store, "--episodes", 1, "--scenario", write_world(tmp_path / "w", body))
    match = ["--scenario", "arena", "--set", "pawns=4", "--set", "seconds=6", "--skill", 1]
    simtrace("collect", store, "--episodes", 4, *match)
    simtrace("collect", store, "--episodes", 5, "--noise", 1)
    queries = re.findall(
        r"```sql\n(.*?)```", (ROOT / "docs/reference/store.md").read_text(), re.DOTALL
    )
    outputs = [run("sqlite3", store / "simtrace.db", sql).stdout for sql in queries]
    assert len(outputs) >= 5 and all(outputs)
    # The training pairs lose no shot.
    shots = scalar(store, "SELECT sum(shots_fired) FROM episodes")
    assert sum(pair["fire"] for pair in query(store, queries[1])) == shots >= 5
    (hits,) = (query(store, sql) for sql in queries if "AS victim" in sql)
    assert all((store / hit["image"]).exists() for hit in hits)

    inputs = tmp_path / "trajectory.jsonl"
    inputs.write_text(outputs[-1])
    seed = scalar(store, "SELECT seed FROM episodes ORDER BY episode_id DESC LIMIT 1")
    assert (
        simtrace_json("replay", store, "--inputs", inputs, "--seed", seed, "--check")["exact"] == 1
    )


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not anchor or not target.exists():
        return target.exists()
    prose = re.sub(r"```.*?```", "", target.read_text(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_every_link_within_the_project_leads_somewhere():
    links = [
        (page, link)
        for page in [*PAGES, ROOT / "CHANGELOG.md"]
        for link in re.findall(r"\]\((?!http)(.*?)\)", page.read_text())
    ]
    assert links
    assert [(page.name, link) for page, link in links if not leads_somewhere(page, link)] == []


def test_every_page_is_in_the_readme_and_every_page_that_the_source_names_exists():
    def named_in(path):
        return set(re.findall(r"docs/([\w/-]+\.md)", path.read_text()))

    readme, *pages = PAGES
    names = {str(page.relative_to(ROOT / "docs")) for page in pages}
    assert named_in(readme) == names
    assert [source for source in SOURCES if named_in(source) - names] == []


def test_every_command_is_in_the_table_of_commands():
    page = (ROOT / "docs/reference/commands.md").read_text()
    first_cells = " ".join(re.findall(r"^\| (`simtrace.*?) \|", page, re.MULTILINE))
    assert [n for n in commands() if not re.search(rf"`(simtrace )?{n}\b", first_cells)] == []


def test_every_flag_in_an_example_is_one_of_its_command():
    call = rf"simtrace ({'|'.join(commands())}) ([^`#|&\n]*)"
    used = {
        (name, flag)
        for page in PAGES
        for name, arguments in re.findall(call, page.read_text())
        for flag in re.findall(r"--[a-z-]+", arguments)
    }
    assert len(used) > 50
    assert {(name, flag) for name, flag in used if f"  {flag} " not in commands()[name]} == set()


def test_the_help_names_every_shipped_scenario():
    (line,) = re.findall(r"--scenario X .*", commands()["collect"])
    shipped = {path.stem for path in (ROOT / "server/scenarios").glob("*.lua")}
    assert shipped and shipped <= set(re.findall(r"\w+", line))
