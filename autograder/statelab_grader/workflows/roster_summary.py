"""What `statelab roster` says when it is done."""

import shlex
from collections.abc import Mapping

from statelab_grader.locale import say
from statelab_grader.workflows.import_summary import listed_times_summary
from statelab_grader.workflows.roster import RosterResult
from statelab_grader.workflows.summaries import Lines, listing


def roster_summary(done: RosterResult) -> Lines:
    counts = {name: len(getattr(done, name)) for name in ("added", "updated", "unchanged")}
    yield say(f"roster.done.{done.kind}", **counts)
    without_id = set(done.without_id)
    if example := next((each for each in done.added if each not in without_id), None):
        entry = "roster.done.id_column" if done.id_heading else "roster.done.id_from_email"
        yield say(entry, heading=done.id_heading, example=example.label)
    yield from listing("roster.done.without_id", [student.label for student in done.without_id])
    if done.added and done.may_have_staff:
        yield from ("", say("roster.done.no_roles"))
    yield from listing("roster.done.renamed", _pairs("renamed_one", done.renamed), show_all=True)
    kept = "roster.done.kept_accounts" if done.on_hub else "roster.done.kept_ids"
    yield from listing(kept, _pairs("kept_id", done.kept_ids))
    yield from listing("roster.done.former_ids", _pairs("kept_id", done.former_ids))
    yield from listing("roster.done.maybe_same", _pairs("merge", done.doubles))
    yield from listing("roster.done.absent", [student.label for student in done.absent])
    yield from listed_times_summary(done.times)
    if done.remarks:
        yield from ("", *"\n".join(done.remarks).splitlines())


def _pairs(entry: str, ids: Mapping[str, str]) -> list[str]:
    return [
        say(f"roster.done.{entry}", old=old, new=new, ids=shlex.join([old, new]))
        for old, new in ids.items()
    ]
