"""Turns one student's uploads into the files of their folder."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from statelab_grader.grading.work import MAX_FILES, RECEIPTS, is_notebook
from statelab_grader.lms import archives
from statelab_grader.lms.archives import Member, UnpackBudget
from statelab_grader.lms.base import Claim

Files = dict[str, bytes]

# What Canvas or a browser adds to a name that it has seen before.
_COPY_MARK = re.compile(r"(-\d+|-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}| ?\(\d+\))(?=\.[\w.]+$)")
_MAX_PATH = 700  # bytes; in zips within zips, a path could grow past what a disk allows


@dataclass
class Upload:
    """A file of a download, with all that is in it if it is a zip."""

    claim: Claim
    files: list[tuple[str, bytes]] = field(default_factory=list)

    @property
    def file_id(self) -> int:
        return self.claim.origin.file_id if self.claim.origin else 0

    @property
    def notebooks(self) -> list[tuple[str, bytes]]:
        return [(name, content) for name, content in self.files if is_notebook(name)]


def read_uploads(claims: Sequence[Claim], budget: UnpackBudget, max_bytes: int) -> list[Upload]:
    uploads = [Upload(claim) for claim in claims]
    waiting = [
        (Member(upload.claim.parts, upload.claim.member.size, upload.claim.member.read), upload, 1)
        for upload in uploads
    ]
    room = 2 * max_bytes  # for zips, and for what is in them
    for count, (member, upload, depth) in enumerate(waiting, 1):
        room -= member.size
        if member.size > max_bytes or room < 0 or count > MAX_FILES:
            raise archives.too_large(member.name, max_bytes)
        if member.is_zip and depth <= archives.MAX_DEPTH:
            within = archives.unzip(member, budget, max_bytes)
            waiting += [(each, upload, depth + 1) for each in within]
        elif name := _name_on_disk(member):
            upload.files.append((name, member.read()))
    return uploads


def files_of(uploads: Sequence[Upload]) -> Files:
    files: Files = {}
    for upload in uploads:
        for name, content in upload.files:
            _add_file(files, name, content)
    _restore_names(files, sorted(uploads, key=lambda upload: -upload.file_id))
    return files


def files_in(folder: Path) -> Files:
    """Without receipts, or what Jupyter and Python leave behind when someone looks at the work."""
    paths = {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}
    return {
        name.as_posix(): path.read_bytes()
        for name, path in paths.items()
        if name.as_posix() not in RECEIPTS and not any(map(archives.is_junk, name.parts))
    }


def _name_on_disk(member: Member) -> str:
    """Empty for what is not kept: junk, and receipts, since a student doesn't date their work."""
    parts = list(map(archives.shorten_name, member.parts))
    if len("/".join(parts).encode()) > _MAX_PATH:
        parts = [parts[0], parts[-1]]
    if any(map(archives.is_junk, parts)):
        return ""
    if parts[0].lower() in RECEIPTS:
        return "/".join([f"_{parts[0]}", *parts[1:]]) if parts[1:] else ""
    return "/".join(parts)


def _add_file(files: Files, name: str, content: bytes) -> None:
    """Under another name if its own is taken, as a file's or a folder's, in any case."""
    if files.get(name) == content:
        return
    wanted, copy = name, 1
    while _is_taken(name, files):
        copy += 1
        name = f"copy {copy}/{wanted}"
    files[name] = content


def _is_taken(name: str, files: Files) -> bool:
    own, taken = f"{name.casefold()}/", (f"{other.casefold()}/" for other in files)
    return any(other.startswith(own) or own.startswith(other) for other in taken)


def _restore_names(files: Files, newest_first: Sequence[Upload]) -> None:
    """`helpers-1.py` is also kept as `helpers.py`, if that is what the work asks for."""
    code = [content for name, content in files.items() if is_notebook(name) or name.endswith(".py")]
    for upload in newest_first:
        for name, content in upload.files if not upload.claim.member.is_zip else ():
            original = name
            while not is_notebook(name) and (mark := _COPY_MARK.search(original)):
                original = original[: mark.start()] + original[mark.end() :]
                if _is_mentioned(original.rpartition("/")[2], code):
                    if not _is_taken(original, files):
                        files[original] = content
                    break


def _is_mentioned(name: str, code: Sequence[bytes]) -> bool:
    word = name.removesuffix(".py")
    spellings = {word.encode(), json.dumps(word)[1:-1].encode()}
    either = b"|".join(map(re.escape, spellings))
    return bool(word) and any(re.search(rb"(?<!\w)(%b)(?![\w-])" % either, text) for text in code)
