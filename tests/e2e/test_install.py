"""What `make install` leaves, and a source archive. deploy/clean-machine.sh covers the rest."""

import os
import re
import shutil
import tarfile

import pytest

from harness import ROOT, SIMTRACE, SIMTRACED, make, run, scalar, simtrace

COMMANDS = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", simtrace("--help").stdout, re.MULTILINE)


def options_in_help(*command):
    return re.findall(r"^  (--[\w-]+)", run(*command, "--help").stdout, re.MULTILINE)


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def test_the_programs_find_each_other_when_moved_and_through_a_link(prefix, store, tmp_path):
    moved = shutil.copytree(prefix / "bin", tmp_path / "moved here")
    link = tmp_path / "another name"
    link.symlink_to(moved / "simtrace")
    alone = {"cwd": "/", "env": os.environ | {"PATH": "/nonexistent"}}
    run(link, "collect", store, "--episodes", 1, "--size", "16x9", **alone)
    assert scalar(store, "SELECT capture_frames FROM episodes") > 50
    run(link, "replay", store, "last", "--check", **alone)
    assert "--fullscreen" in run(link, "play", "--help", **alone).stdout

    (moved / "simtrace-play").unlink()
    assert "package simtrace-play" in run(link, "play", store, status=1).stderr


def test_destdir_stays_out_of_the_files_and_edited_settings_outlive_install_and_uninstall(tmp_path):
    stage = tmp_path / "a stage"
    settings = stage / "etc/simtrace/simtraced.conf"
    settings.parent.mkdir(parents=True)
    settings.write_text("store = /srv/runs\n")
    make("install", f"DESTDIR={stage}", "PREFIX=/usr")
    unit = (stage / "usr/lib/systemd/system/simtraced.service").read_text()
    assert "ExecStart=/usr/bin/simtraced --config /etc/simtrace/simtraced.conf\n" in unit
    assert (stage / "usr/lib/pkgconfig/simtrace.pc").read_text().startswith("prefix=/usr\n")
    (stage / "usr/bin/neighbour").touch()
    make("uninstall", f"DESTDIR={stage}", "PREFIX=/usr")
    assert files_in(stage) == {"usr/bin/neighbour", "etc/simtrace/simtraced.conf"}
    assert settings.read_text() == "store = /srv/runs\n"


def test_each_program_is_in_one_debian_package(prefix):
    lists = ROOT.glob("deploy/debian/*.install")
    packaged = [name for file in lists for name in re.findall(r"usr/bin/(\S+)", file.read_text())]
    assert sorted(packaged) == sorted(files_in(prefix / "bin"))


def test_a_prefix_that_the_unit_could_not_name_is_refused(tmp_path):
    refusal = make("install", f"DESTDIR={tmp_path}/", "PREFIX=~/.local", status=2)
    assert "PREFIX must be an absolute path" in refusal.stderr
    assert not files_in(tmp_path)


def test_each_command_has_a_manual_page_with_all_its_options(prefix):
    assert {"collect", "export bundle", "telemetry summarize"} <= set(COMMANDS)
    pages = {"simtrace-" + name.replace(" ", "-"): [SIMTRACE, *name.split()] for name in COMMANDS}
    for name, command in (pages | {"simtraced": [SIMTRACED]}).items():
        page = run(
            "groff", "-man", "-ww", "-Tascii", "-P-cbou", prefix / f"share/man/man1/{name}.1"
        )
        assert page.stderr == "", name
        section = page.stdout.partition("\nOPTIONS\n")[2].partition("\nEXAMPLE\n")[0]
        assert re.findall(r"^ {7}(--[\w-]+)", section, re.MULTILINE) == options_in_help(*command)
    manual = run("man", "-M", prefix / "share/man", "simtrace").stdout
    assert all(re.search(rf"^ +{name}\s", manual, re.MULTILINE) for name in COMMANDS)
    for program in (prefix / "bin").iterdir():
        assert (prefix / f"share/man/man1/{program.name}.1").exists()


def test_every_command_completes_its_own_options_and_does_nothing_else(tmp_path):
    for name in COMMANDS:
        answer = simtrace("--complete", *name.split(), "runs", "--", cwd=tmp_path).stdout
        offered = [line.partition("\t")[0] for line in answer.splitlines()]
        assert offered == options_in_help(SIMTRACE, *name.split()), name
    assert not list(tmp_path.iterdir())


# What each shell needs to load the installed completion, and to show that it waits for a line.
SHELLS = {
    "bash": ("bash --norc", ". /usr/share/bash-completion/bash_completion"),
    "zsh": ("zsh -f", "fpath+=$XDG_DATA_DIRS/zsh/site-functions; autoload compinit; compinit -uD"),
}
TYPED = {
    "simtrace colle": "simtrace collect",
    "simtrace expo": "simtrace export",
    "simtrace export bu": "simtrace export bundle",
    "simtrace export bundle runs --skip-i": "simtrace export bundle runs --skip-invalid",
    "simtrace collect runs --pace r": "simtrace collect runs --pace realtime",
    "simtrace collect runs --pace=l": "simtrace collect runs --pace=lockstep",
    "simtrace play --scenario maze --set si": "simtrace play --scenario maze --set size=",
    "simtrace play --fulls": "simtrace play --fullscreen",
    "simtrace import runs mond": "simtrace import runs monday.bundle",
    "simtraced runs --require-i": "simtraced runs --require-invites",
}


@pytest.fixture
def shell_options(prefix, tmp_path):
    (tmp_path / "monday.bundle").touch()
    variables = {
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "XDG_DATA_DIRS": f"{prefix}/share",
        "HOME": str(tmp_path),
        "TERM": "xterm",
    }
    return {"cwd": tmp_path, "env": os.environ | variables}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_in_a_terminal(shell, shell_options, tmp_path):
    start, setup = SHELLS[shell]
    # After each Tab, Ctrl-A and `echo` turn the completed line into one that writes itself down.
    keys = "".join(f"{typed}\t\x01echo >>lines \n" for typed in TYPED)
    terminal = ["script", "--quiet", "--command", start, "/dev/null"]
    run(*terminal, input=f"set -o emacs; {setup}\n{keys}exit\n", **shell_options)
    assert (tmp_path / "lines").read_text().splitlines() == list(TYPED.values())


def test_fish_completes(shell_options):
    script = "for line in $argv; complete --do-complete $line; end"
    answers = run("fish", "--command", script, *TYPED, **shell_options).stdout.splitlines()
    assert [line.split()[0] for line in answers] == [line.split()[-1] for line in TYPED.values()]


def test_a_source_archive_knows_its_revision(tmp_path):
    archive = tmp_path / "source.tar.gz"
    # A build from an archive has no HEAD to make another from, so the test makes one of its own.
    clone = tmp_path / "clone"
    for folder in ("client", "common", "deploy", "local", "proto", "server", "tests"):
        shutil.copytree(ROOT / folder, clone / folder)
    for name in ("Makefile", ".gitattributes"):
        shutil.copy(ROOT / name, clone)
    (clone / "deploy/revision").write_text("$Format:%H$\n")
    git = ["git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "--message", "Test"]):
        run(*git, *step)
    run("make", "-C", clone, "dist", f"SOURCE_ARCHIVE={archive}")
    with tarfile.open(archive) as files:
        files.extractall(tmp_path / "unpacked")
    (source,) = (tmp_path / "unpacked").iterdir()
    run("make", "-C", source, "BUILD=build", "build/generated/build_info.h")
    revision = run(*git, "rev-parse", "HEAD").stdout[:12]
    assert f'BUILD_REVISION "{revision}"' in (source / "build/generated/build_info.h").read_text()
