"""Run commands on damaged files, in a process of its own so that it can be capped and can crash.

    python -m tests.fuzz.campaign FOLDER ROUNDS SEED [PREFIX ...]

Prints each distinct fault, and keeps its file in FOLDER. After a crash or a hang, the file to
blame is in FOLDER/case.
"""

import faulthandler
import os
import re
import shutil
import sys
import traceback
import warnings
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from random import Random

import av
from typer.main import get_group

from napari_vocaltract.cli import app
from napari_vocaltract.errors import VocalTractError
from tests.fuzz.mutations import mutated
from tests.fuzz.seeds import SEEDS, write_helpers

MOST_BYTES = 2 * 2**30
MOST_SECONDS = 30
LONGEST_MESSAGE = 1000
# The names in the writers' headers, and what is not JSON.
_NEVER_SAID = re.compile(r"Secret|Jane_Doe|(?<=[\[:,] )-?(NaN|Infinity)(?=[,\]}])")
_INFO = "info FILE --json --rate 250"
_COMMANDS = get_group(app)


def run(command, path):
    """Return whether a command gave a result. Raise unless it did so or refused, and quietly."""
    words = [str(path) if word == "FILE" else word for word in command.split()]
    faulthandler.dump_traceback_later(MOST_SECONDS, exit=True, file=sys.__stderr__)
    with (
        redirect_stdout(said := StringIO()),
        redirect_stderr(said),
        warnings.catch_warnings(record=True, action="always") as warned,
    ):
        try:
            _COMMANDS.main(words, "vocaltract", standalone_mode=False)
            accepted = True
        except VocalTractError as error:
            if _ran_out_of_memory(error) or len(str(error)) > LONGEST_MESSAGE:
                raise
            said.write(str(error))
            accepted = False
    if warned:
        raise Warning(f"{Path(warned[0].filename).name}:{warned[0].lineno}: {warned[0].message}")
    if found := _NEVER_SAID.search(said.getvalue()):
        raise AssertionError(f"{words[0]} said {found[0]}")
    return accepted


def _ran_out_of_memory(error):
    """A reader that reports this politely has still tried to allocate what a small file claimed."""
    if isinstance(error, av.FFmpegError):  # FFmpeg reserves up to 2 GB, and leaves it unused.
        return False
    return isinstance(error, MemoryError) or bool(error and _ran_out_of_memory(error.__context__))


def cases(name, rounds, seed):
    """Yield the path of a format's whole file, and then of damaged copies."""
    folder = Path("case").resolve()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    yield (path := SEEDS[name].write(folder))
    files = sorted(file for file in folder.rglob("[!.]*") if file.is_file())
    for number in range(rounds):
        random = Random(f"{name} {seed} {number}")
        file = random.choice(files)
        whole = file.read_bytes()
        file.write_bytes(mutated(whole, random))
        yield path
        file.write_bytes(whole)


def campaign(names, rounds, seed):
    outcomes, faults = Counter(), set()
    for name in names:
        for number, path in enumerate(cases(name, rounds, seed)):
            outcomes["files"] += 1
            results = 0
            for command in [_INFO, *SEEDS[name].commands]:
                try:
                    accepted = run(command, path)
                    outcomes["results" if accepted else "refusals"] += 1
                    results += accepted
                except Exception as error:
                    outcomes["faults"] += 1
                    if (place := _place_of(error)) not in faults:
                        faults.add(place)
                        kept = shutil.copytree(
                            "case", f"{name}-{seed}-{number}", dirs_exist_ok=True
                        )
                        print(f"{kept}: {command}: {error!r:.200} at {place}", flush=True)
            assert results or number, f"the whole file of {name} is refused, so it tests nothing"
    print(dict(outcomes))
    return len(faults)


def _place_of(error):
    frames = traceback.extract_tb((error.__context__ or error).__traceback__)
    ours = [frame for frame in frames if "napari_vocaltract" in frame.filename]
    return " < ".join(f"{Path(f.filename).name}:{f.lineno}" for f in ours[:-4:-1]) or str(error)


def main(folder, rounds, seed, *prefixes):
    if sys.platform == "linux":  # Windows has no such cap, and macOS does not keep to it.
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    faulthandler.enable()
    os.chdir(folder)
    write_helpers(Path())
    names = [name for name in SEEDS if name.startswith(prefixes or "")]
    return campaign(names, int(rounds), seed)


if __name__ == "__main__":
    sys.exit(bool(main(*sys.argv[1:])))
