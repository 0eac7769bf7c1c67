"""What a returned value does to the graph: the keys that it writes and the nodes that it starts."""

from collections import Counter

from statelab.contract import libraries
from statelab.contract.operations import with_contents
from statelab.contract.use import ANY_KEY, Use
from statelab.contract.values import (
    INNER,
    NONE,
    NOTHING,
    STATE,
    Kind,
    Live,
    Record,
    Series,
    Table,
    Values,
    names_in,
    one,
    union,
)


def note_node_result(use: Use, result: Values) -> None:
    _note_passed_state(use, result)
    for value in _flattened(result):
        if isinstance(value, Record) and value.type == libraries.COMMAND:
            _note_command(use, value)
        elif value is Kind.UNKNOWN or (isinstance(value, Live) and _may_be_command(value)):
            use.may_return_anything()
        else:
            note_update(use, one(value))


def note_tool_result(use: Use, result: Values) -> None:
    """Of what a tool or a `wrap_…` hook returns, only a `Command` has keys of its own."""
    # A tuple is a tool's content and artifact, and never `Command`s.
    tuples = frozenset(value for value in result if isinstance(value, Series) and value.is_tuple)
    _note_passed_state(use, _flattened(tuples) & STATE)
    for value in _flattened(result - tuples):
        match value:
            case Record(type=libraries.COMMAND):
                _note_passed_state(use, one(value))
                _note_command(use, value)
            case Record(type=libraries.EXTENDED_RESPONSE, fields=fields):
                note_tool_result(use, union(fields.values()))
            case Record(type=libraries.MODEL_RESPONSE, fields=fields):
                if fields.get(libraries.STRUCTURED_RESPONSE, NOTHING) - INNER - NONE:
                    use.writes.add(libraries.STRUCTURED_RESPONSE)
            case Kind.STATE | Table():
                _note_passed_state(use, one(value))
            case Kind.UNKNOWN:
                use.may_return_anything()
            case Live() if _may_be_command(value):
                use.may_return_anything()


def note_router_result(use: Use, result: Values) -> None:
    _note_passed_state(use, result)
    _note_routes(use, result)


def note_update(use: Use, update: Values) -> None:
    for value in update - NONE - INNER:
        if isinstance(value, Table):
            use.writes |= value.items.keys() - value.handed_back
            use.handed_back |= value.handed_back
            use.writes_known &= not value.others
        else:
            use.writes_known = False


def _note_command(use: Use, command: Record) -> None:
    graphs = command.fields.get("graph", NONE)
    targets = [use] if Live(None) in graphs else []
    if graphs - NONE:  # any graph but its own is its parent
        targets.append(use.parent_use())
    for target in targets:
        note_update(target, command.fields.get("update", NOTHING))
        _note_routes(target, command.fields.get("goto", NOTHING) - INNER)


def _note_routes(use: Use, routes: Values) -> None:
    for route in routes - NONE:
        entries = route.entries if isinstance(route, Series) else [one(route)]
        chosen = [_note_targets(use, entry) for entry in entries]
        if sum(map(bool, chosen)) > 1 and len(set().union(*chosen)) > 1:
            use.fans_out = True
        sent = Counter(name for entry in entries for name in _sent_to(entry))
        use.repeats |= {name for name, count in sent.items() if count > 1}


def _note_targets(use: Use, options: Values) -> set[str]:
    """Note one choice of a node, and give the nodes that it can be."""
    found: set[str] = set()
    for option in options - NONE:
        match option:
            case Record(type=libraries.SEND, fields=fields):
                names, is_plain = names_in(fields.get("node", NOTHING))
                for name in names if is_plain else {*names, ANY_KEY}:
                    use.sends.setdefault(name, set()).update(_keys_of(fields.get("arg", NOTHING)))
            case _:
                names, is_plain = names_in(one(option))
                use.targets |= names
                if option is Kind.UNKNOWN:  # it may be a `Send`
                    use.sends.setdefault(ANY_KEY, set()).add(ANY_KEY)
        found |= names
        use.targets_known &= is_plain
        if not is_plain and option is not Kind.TEXT and not _is_scalar(option):
            use.fans_out = use.fans_out or None
    return found


def _sent_to(options: Values) -> set[str]:
    sends = [v for v in options if isinstance(v, Record) and v.type == libraries.SEND]
    return names_in(union(send.fields.get("node", NOTHING) for send in sends))[0]


def _keys_of(payload: Values) -> set[str]:
    """The keys that a `Send` gives its node, apart from those that the state has already."""
    keys: set[str] = set()
    for value in payload:
        if isinstance(value, Table):
            keys |= value.items.keys() | ({ANY_KEY} if value.others else set())
        elif value is not Kind.STATE and not isinstance(value, Series):
            keys.add(ANY_KEY)
    return keys


def _note_passed_state(use: Use, result: Values) -> None:
    use.reads_known &= Kind.STATE not in with_contents(result)


def _flattened(result: Values) -> Values:
    inner = union(e for value in result if isinstance(value, Series) for e in value.entries)
    return frozenset(value for value in result if not isinstance(value, Series)) | inner


def _is_scalar(value: object) -> bool:
    return isinstance(value, Live) and isinstance(value.object, str | int | float | None)


def _may_be_command(value: Live) -> bool:
    return not _is_scalar(value) and not isinstance(value.object, dict)
