"""Record the runs in results/ on the embedded model.

    python -m perf.record NAME... [--cuad FOLDER]

A run is made in results/local/recording, and replaces the one in results/ once it is finished.
After an interruption, the same command goes on where it stopped. To record a run afresh, delete
its folder there. Afterwards, `python -m perf.results` writes the tables again.
"""

import argparse
import gzip
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from agent_or_not.benchmarks.store.reading import RECORDINGS, StoredRun
from agent_or_not.core.run_files import EVENTS, MANIFEST, PACKED, TRIALS
from agent_or_not.report.build import is_finished
from perf.figures_only import copy_figures

LARGER = "--model local:HuggingFaceTB/SmolLM3-3B:Q4_0"
FAULTS = "--faults terse-error,helpful-error,empty-result --tag tier-easy --repeats 1"
RUNS = {
    # Each run's number of cases, which is fixed before it starts, and its command.
    "contracts": (64, "run contracts --mode pipeline,repair,hybrid,agent"),
    "tickets": (66, "run tickets --mode both"),
    "cuad": (30, "run contracts --mode both"),
    "research": (45, f"run research --mode pipeline,workflow,agent {LARGER}"),
    "flights": (36, f"run flights --mode pipeline,workflow,agent {LARGER}"),
    "triage": (21, f"run triage --mode pipeline,workflow,agent {LARGER}"),
    "bugfix": (27, f"run bugfix --mode both {LARGER}"),
    "reconcile": (27, f"run reconcile --mode both {LARGER}"),
    "budget": (8, f"run triage --mode agent --max-turns 3 {LARGER}"),
    "stress": (12, f"stress flights --mode agent {FAULTS} --max-turns 5 {LARGER}"),
}
TIMEOUT_S = 1800
"""So long that no result depends on the machine's speed."""
TRIALS_IN_FLIGHT = 4
"""As in a run with default settings. A given timeout would otherwise run the trials one by one."""


class NotRecorded(Exception):
    """Why a run in results/ was left as it was."""


def command_for(name, options):
    """Return the words that follow `bench`, without `--out`."""
    cases, command = RUNS[name]
    if options.model:
        command = f"{command.removesuffix(LARGER)} --model {shlex.quote(options.model)}"
    words = [*shlex.split(command), "--limit", str(cases), "--timeout", str(TIMEOUT_S)]
    words += ["--concurrency", str(TRIALS_IN_FLIGHT)]
    return words + (["--data", str(options.cuad.resolve())] if name == "cuad" else [])


def record(name, options):
    """Make or finish one run, and put it in place of the recorded one."""
    words, folder = command_for(name, options), options.into / "local" / "recording" / name
    begun_with, run = folder / "command.txt", folder / "run"
    if begun_with.exists() and begun_with.read_text("utf-8") != shlex.join(words):
        raise NotRecorded(
            f"it was begun with another command: bench {begun_with.read_text('utf-8')}. "
            f"To start afresh, delete {folder}."
        )
    folder.mkdir(parents=True, exist_ok=True)
    begun_with.write_text(shlex.join(words), "utf-8")
    # A stress matrix has no manifest of its own, and goes on under its first command.
    words = ["resume", str(run)] if (run / MANIFEST).exists() else [*words, "--out", str(run)]
    words += ["--base-url", options.base_url] if options.base_url else []
    code = subprocess.run([sys.executable, "-m", "agent_or_not", *words]).returncode
    parts = [StoredRun.open(manifest.parent) for manifest in run.rglob(MANIFEST)]
    if code or not all(map(is_finished, parts)):
        raise NotRecorded(f"it is unfinished (exit code {code}). Run this command again.")
    shutil.rmtree(copy := folder / "packed", ignore_errors=True)
    for part in parts:
        _copy_packed(part, copy / part.path.relative_to(run), folder)
    shutil.rmtree(options.into / name, ignore_errors=True)
    copy.rename(options.into / name)


def _copy_packed(run, out, *private):
    """Copy a run with its events packed. Of a run on a data set, copy only the figures."""
    data = run.manifest.settings.data
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) if data else run.path
        if data:
            copy_figures(run, source)
        for name in (MANIFEST, TRIALS, EVENTS):
            _refuse_machine_paths(source / name, [*private, *filter(None, [data])])
        out.mkdir(parents=True, exist_ok=True)
        for name in (MANIFEST, TRIALS):
            shutil.copyfile(source / name, out / name)
        pack(source / EVENTS, out)


def _refuse_machine_paths(file, others):
    """A path is not simply cut out, since a changed request would no longer replay."""
    text = file.read_text("utf-8")
    for path in (RECORDINGS.parent, Path.home(), Path(sys.prefix), *map(Path, others)):
        if len(path.parts) > 1 and any(f"{path.resolve()}{end}" in text for end in '/"'):
            raise NotRecorded(f"{file} names {path}, a path of this machine. Mend what wrote it.")


def pack(file, folder):
    """Write the file's gzipped copy into the folder, with no date, so that it is repeatable."""
    (folder / (file.name + PACKED)).write_bytes(gzip.compress(file.read_bytes(), mtime=0))


def main(arguments=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", metavar="NAME", nargs="+", choices=RUNS, help=", ".join(RUNS))
    parser.add_argument("--cuad", metavar="FOLDER", type=Path, help="CUAD v1, which cuad needs")
    parser.add_argument("--into", metavar="FOLDER", type=Path, default=RECORDINGS)
    parser.add_argument("--model", help="another model for every run")
    parser.add_argument("--base-url", metavar="URL", help="where that model is served")
    options = parser.parse_args(arguments)
    if "cuad" in options.names and not (options.cuad and options.cuad.is_dir()):
        parser.error("cuad needs the data set's folder. Give it with --cuad FOLDER.")
    failures = []
    for name in options.names:
        print(f"Recording {name}: bench {shlex.join(command_for(name, options))}", flush=True)
        try:
            record(name, options)
        except NotRecorded as why:
            failures.append(f"{name} was not recorded: {why}")
    return "\n".join(failures) or None


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("Interrupted. The same command goes on where this one stopped.")
