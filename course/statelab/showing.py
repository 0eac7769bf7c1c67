"""What `statelab show` does."""

from collections.abc import Sequence
from pathlib import Path

from statelab.diagnosis.why import why
from statelab.locale import say, user_error
from statelab.recording import storage
from statelab.recording.secrets import without_secrets
from statelab.viewer.page import page
from statelab.viewer.story import diagnosed_chapter
from statelab.viewer.text import account, printable


def show_file(
    file: Path, html: Path | None, key: str | None, hide: Sequence[str], keep: Sequence[str]
) -> None:
    runs = [run for run, _ in without_secrets(storage.load(file.expanduser()), hide, keep)]
    if html:
        if (html := html.expanduser()).resolve() == file.expanduser().resolve():
            raise user_error("runs.same-file", path=html)
        storage.write_text(html, page(*runs))
        print(say("cli.show.written", path=html))
    if key:
        print(*map(printable, str(why(runs, key)).split("\n")), sep="\n")
    elif not html:
        print(account(tuple(map(diagnosed_chapter, runs))))
