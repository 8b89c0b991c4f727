"""The documentation's queries run, and its links lead somewhere."""

import re

from harness import ROOT, query, run, scalar, simtrace, simtrace_json

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_queries_run_and_the_last_gives_inputs_that_replay_exactly(store, tmp_path):
    match = ["--scenario", "arena", "--set", "pawns=4", "--set", "seconds=6", "--skill", 1]
    simtrace("collect", store, "--episodes", 4, *match)
    simtrace("collect", store, "--episodes", 5, "--noise", 1)
    queries = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/schema.md").read_text(), re.DOTALL)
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


def test_every_link_within_the_project_leads_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!http)(.*?)\)", page.read_text())
    ]
    assert links
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), (page, link)
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], (
                page,
                link,
            )
