"""What a node, router, tool or hook does with the state."""

from __future__ import annotations

from dataclasses import dataclass, field

ANY_KEY = "*"


@dataclass
class Use:
    reads: set[str] = field(default_factory=set)
    writes: set[str] = field(default_factory=set)
    reads_known: bool = True  # False: it may read more than `reads`
    writes_known: bool = True
    attributes: set[str] = field(default_factory=set)  # of the state: keys, or else properties
    handed_back: set[str] = field(default_factory=set)  # by a subgraph, whoever has such keys
    mentioned: set[str] = field(default_factory=set)  # the strings in code that is no library's

    targets: set[str] = field(default_factory=set)  # the names that it returns or goes to
    targets_known: bool = True
    fans_out: bool | None = False  # it may choose several targets at once; None: not known
    sends: dict[str, set[str]] = field(default_factory=dict)  # a target's keys; ANY_KEY: any
    repeats: set[str] = field(default_factory=set)  # targets of several `Send`s at once

    parent: Use | None = None  # what it does to the graph above, by `Command.PARENT`
    parts: dict[str, Use] = field(default_factory=dict)  # its tools and `wrap_…` hooks
    calls_tools: bool = False  # so each part may run several times in one step

    @classmethod
    def unknown(cls) -> Use:
        use = cls(reads_known=False)
        use.may_return_anything()
        return use

    def may_return_anything(self) -> None:
        self.writes_known = self.targets_known = False
        self.fans_out = self.fans_out or None
        self.parent_use().writes_known = False

    def parent_use(self) -> Use:
        self.parent = self.parent or Use()
        return self.parent

    def add(self, other: Use) -> None:
        self.reads |= other.reads
        self.writes |= other.writes
        self.reads_known &= other.reads_known
        self.writes_known &= other.writes_known
        self.attributes |= other.attributes
        self.handed_back |= other.handed_back
        self.mentioned |= other.mentioned
        self.targets |= other.targets
        self.targets_known &= other.targets_known
        if other.fans_out is not False:
            self.fans_out = self.fans_out or other.fans_out
        for target, keys in other.sends.items():
            self.sends.setdefault(target, set()).update(keys)
        self.repeats |= other.repeats
        if other.parent:
            self.parent_use().add(other.parent)
        for name, part in other.parts.items():
            self.parts.setdefault(name, Use()).add(part)
        self.calls_tools |= other.calls_tools

    def add_part(self, name: str, part: Use) -> None:
        """Add a tool or hook, and name it beside whatever this doesn't do by itself."""
        self.add(part)
        self.parts.setdefault(name, Use()).add(part)
