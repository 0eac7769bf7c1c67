"""What `statelab roster` says when it is done."""

from statelab_grader.locale import say
from statelab_grader.workflows.roster import RosterResult
from statelab_grader.workflows.summaries import Lines, listing


def roster_summary(done: RosterResult) -> Lines:
    counts = {name: len(getattr(done, name)) for name in ("added", "updated", "unchanged")}
    yield say(f"roster.done.{done.kind}", **counts)
    if done.added:
        entry = "roster.done.id_column" if done.id_heading else "roster.done.id_from_email"
        yield say(entry, heading=done.id_heading, example=done.added[0].label)
    kept = [say("roster.done.kept_id", id=old, other=new) for old, new in done.kept_ids.items()]
    yield from listing("roster.done.kept_ids", kept)
    yield from listing("roster.done.absent", [student.label for student in done.absent])
