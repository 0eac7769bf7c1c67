"""Finds pairs whose work is more alike than the exercise explains. See docs/copied-work.md.

Only students who share a rare trait are compared, so the work grows in step with the class.
"""

import functools
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from statelab_grader.course.folder import Course, Submission
from statelab_grader.course.scores import StoredWork
from statelab_grader.grading.key import AnswerKey, KeyCell, heading_of
from statelab_grader.reports.given import Given, GivenTexts
from statelab_grader.reports.traits import (
    PHRASE_WORDS,
    Span,
    Traits,
    length_in_words,
    phrases_in,
    read_code,
    read_prose,
    word_spans,
)

MAX_SHARERS = 10  # what more students have is common

_MARGIN = 3.5  # how far a pair's weight must be above what chance gives some pair of the class
_UNSEEN_STUDENTS = 20  # a small class says little about what is rare, so its size is padded
_MIN_WRITTEN_SHARE = 0.5
_MIN_TRAITS_IN_ONE_ANSWER = 5
_MIN_OWN_NAMES = 2
_RIGHT_CODE_WEIGHT, _WRONG_CODE_WEIGHT = 0.9, 1.3
_NAMES_WEIGHT = 0.8
_DISCOUNT = 0.6  # off the weight of shared code, if all of a pair's code answers differ
_TOKENS_PER_UNIT, _MAX_CODE_UNITS = 100, 2.0
_WORDS_PER_UNIT, _MAX_TEXT_UNITS = 7, 10.0

Place = tuple[str, str]  # a notebook and an exercise
Kind = Literal[
    "mistake", "whole_mistake", "omission", "code", "whole_code", "names", "comments", "written"
]


@dataclass(frozen=True, eq=False)
class Answer:
    student: str
    submission: Submission
    key: AnswerKey
    cell: KeyCell
    text: str
    is_wrong: bool

    @property
    def place(self) -> Place:
        return self.submission.notebook, self.cell.exercise

    @property
    def title(self) -> str:
        prompts = self.key.of_exercise(self.cell.exercise, "prose")
        return (heading_of(prompts[0].source) if prompts else "") or self.cell.exercise


@dataclass(frozen=True)
class Evidence:
    kind: Kind
    size: int  # statements, names or words
    others: int  # the other students who have all of it
    weight: float


@dataclass(frozen=True)
class Match:
    """Two answers to one exercise, with the parts of each that count."""

    answers: tuple[Answer, ...]
    marks: tuple[list[Span], ...]
    evidence: tuple[Evidence, ...]

    @property
    def weight(self) -> float:
        return sum(each.weight for each in self.evidence)


@dataclass(frozen=True)
class Pair:
    students: tuple[str, str]
    matches: tuple[Match, ...]  # the strongest first

    @property
    def weight(self) -> float:
        return sum(match.weight for match in self.matches)


@dataclass(frozen=True)
class Comparison:
    """Of one assignment."""

    students: int  # who have a graded answer
    pairs: tuple[Pair, ...]  # the strongest first
    undecided: int  # pairs that are alike enough only with answers whose starter is unknown


def answers_in(student: str, work: Iterable[StoredWork]) -> Iterator[Answer]:
    """A prediction is left out: it is one short value, and gives no points."""
    for each in work:
        cells = {cell.id: cell for cell in each.key.cells if cell.role == "answer"}
        for exercise in each.results.exercises if each.results else ():
            if exercise.cell in cells and not exercise.is_blank and exercise.kind != "predict":
                text = unicodedata.normalize("NFC", exercise.answer)
                is_wrong = any(check.status in ("wrong", "stopped") for check in exercise.checks)
                yield Answer(
                    student, each.submission, each.key, cells[exercise.cell], text, is_wrong
                )


def compare_answers(course: Course, assignment: str, answers: Sequence[Answer]) -> Comparison:
    texts, index = GivenTexts(course, assignment), _Index(answers)
    by_notebook: dict[Submission, Given] = {}

    @functools.cache
    def by_key(answer: Answer) -> _Own:
        return index.own_part(answer, texts.of_key(answer.key))

    @functools.cache
    def by_own_notebook(answer: Answer) -> _Own:
        if answer.submission not in by_notebook:
            by_notebook[answer.submission] = texts.of_notebook(answer.key, answer.submission)
        return index.own_part(answer, by_notebook[answer.submission])

    pairs, undecided = [], 0
    for students, alike in _candidates(map(by_key, filter(index.has_rare, answers))).items():
        if index.pair(students, alike).weight < index.threshold:
            continue
        # Reading a notebook is slow, so only these few are read.
        alike = [(by_own_notebook(a.answer), by_own_notebook(b.answer)) for a, b in alike]
        known = [(a, b) for a, b in alike if a.is_starter_known and b.is_starter_known]
        if (pair := index.pair(students, known)).weight >= index.threshold:
            pairs.append(pair)
        elif index.pair(students, alike).weight >= index.threshold:
            undecided += 1
    pairs.sort(key=lambda pair: (-pair.weight, pair.students))
    return Comparison(index.size, tuple(pairs), undecided)


_Found = tuple[Evidence, list[Span], list[Span]]  # with its marks in each answer


@dataclass(frozen=True)
class _Own:
    """The traits of an answer that its student was not given."""

    answer: Answer
    given: Given
    rare_code: frozenset[str]
    rare_naming: frozenset[str]  # empty, or all of its names as one trait
    rare_phrases: frozenset[str]
    phrase_count: int  # those that are rare, or its alone

    @property
    def is_starter_known(self) -> bool:
        return self.answer.cell.exercise not in self.given.unknown_starters


def _candidates(parts: Iterable[_Own]) -> dict[tuple[str, str], list[tuple[_Own, _Own]]]:
    """For the students who could be a pair, their answers that share a rare trait."""
    ordered = sorted(parts, key=lambda own: own.answer.student)
    holders: defaultdict[Place, defaultdict[str, list[int]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for number, own in enumerate(ordered):
        of_exercise = holders[own.answer.place]
        for trait in own.rare_code | own.rare_naming | own.rare_phrases:
            of_exercise[trait].append(number)
    shared: Counter[tuple[int, int]] = Counter()
    for of_exercise in holders.values():
        for numbers, count in Counter(map(tuple, of_exercise.values())).items():
            for both in combinations(numbers, 2):
                shared[both] += count
    alike, worth_a_look = defaultdict(list), set()
    for (first, second), count in sorted(shared.items()):
        a, b = ordered[first], ordered[second]
        if not a.answer.cell.is_code and not _is_same_prose(a, b, count):
            continue
        students = (a.answer.student, b.answer.student)
        alike[students].append((a, b))
        if len(alike[students]) > 1 or count >= _MIN_TRAITS_IN_ONE_ANSWER:
            worth_a_look.add(students)
    return {students: alike[students] for students in worth_a_look}


def _is_same_prose(a: _Own, b: _Own, shared: int) -> bool:
    """Answers to one question share some phrases by chance, but not most of them."""
    return shared >= _MIN_WRITTEN_SHARE * min(a.phrase_count, b.phrase_count)


class _Index:
    """Who in the class has each trait, in any answer to the assignment."""

    def __init__(self, answers: Sequence[Answer]) -> None:
        self._code, self._prose = functools.cache(read_code), functools.cache(read_prose)
        self._holders: defaultdict[str, set[str]] = defaultdict(set)
        self._same_exercise = Counter(map(self._exercise, answers))
        self._wholes = {answer: self._whole(answer) for answer in answers}
        self._users: defaultdict[str, set[str]] = defaultdict(set)  # of each name
        self._code_of: defaultdict[str, dict[Place, str]] = defaultdict(dict)
        for answer in answers:
            if answer.cell.is_code:
                self._code_of[answer.student][answer.place] = self._wholes[answer]
            for name in self._traits(answer).names:
                self._users[name].add(answer.student)
            for trait in self._all_traits(answer):
                self._holders[trait].add(answer.student)
        self._rare = {t for t, who in self._holders.items() if 1 < len(who) <= MAX_SHARERS}
        self.size = len({answer.student for answer in answers})
        self.threshold = math.log((self.size + _UNSEEN_STUDENTS) ** 2 / 2) + _MARGIN

    def has_rare(self, answer: Answer) -> bool:
        return not self._rare.isdisjoint(self._all_traits(answer))

    def own_part(self, answer: Answer, given: Given) -> _Own:
        traits = self._traits(answer)
        code = {shape for shape in traits.shapes if shape not in given}
        if code or self._is_omission(answer, given):
            code.add(self._wholes[answer])
        # Unlike a sentence, code that a fifth of a small class has may well be reached alone.
        most = max(3, self._same_exercise[self._exercise(answer)] // 5)
        naming = {self._naming(answer)} & self._rare
        if naming and sum(name not in given for name in traits.names) < _MIN_OWN_NAMES:
            naming = set()
        rare_code, rare_naming = (
            frozenset(trait for trait in found & self._rare if len(self._holders[trait]) <= most)
            for found in (code, naming)
        )
        phrases = frozenset(
            phrase
            for phrase in traits.phrases
            if len(self._holders[phrase]) <= MAX_SHARERS and phrase not in given
        )
        return _Own(answer, given, rare_code, rare_naming, phrases & self._rare, len(phrases))

    def pair(self, students: tuple[str, str], alike: Iterable[tuple[_Own, _Own]]) -> Pair:
        """A habit that both have in several answers counts once."""
        counted: set[str] = set()
        ours, theirs = (self._code_of[student] for student in students)
        differ = [ours[place] != theirs[place] for place in ours.keys() & theirs.keys()]
        scale = 1 - _DISCOUNT * sum(differ) / max(len(differ), 1)
        matches = []
        for a, b in alike:
            phrases = (a.rare_phrases & b.rare_phrases) - counted
            found = [
                *self._code_evidence(a, b, counted, scale),
                *self._name_evidence(a, b, counted, scale),
                *self._text_evidence(a, b, phrases),
            ]
            if found:
                evidence, *sides = zip(*found, strict=True)
                marks = tuple(sorted(span for spans in side for span in spans) for side in sides)
                matches.append(Match((a.answer, b.answer), marks, evidence))
            counted |= phrases
        return Pair(students, tuple(sorted(matches, key=lambda match: -match.weight)))

    def _code_evidence(self, a: _Own, b: _Own, counted: set[str], scale: float) -> Iterator[_Found]:
        if not (shared := a.rare_code & b.rare_code):
            return
        ours, theirs = self._traits(a.answer), self._traits(b.answer)
        are_wrong = a.answer.is_wrong and b.answer.is_wrong
        kind: Kind
        if rare := shared & ours.shapes:
            kind, shapes = "mistake" if are_wrong else "code", rare - counted
            if shapes != rare:  # the habit may be all that makes the whole rare
                shared = shapes
            others = self._others(shapes) if shapes else 0
        else:  # they are rare as wholes, though each statement is common or given
            own = frozenset(s for s in ours.shapes if s not in a.given and s not in b.given)
            kind = "whole_code" if not are_wrong else "whole_mistake" if own else "omission"
            shapes, others = own - counted, self._others(shared)
        if not shapes and kind != "omission":
            return
        counted |= shapes
        tokens = sum(shape.count(" ") + 1 for shape in shapes & rare)
        units = min(1 + tokens / _TOKENS_PER_UNIT, _MAX_CODE_UNITS)
        units *= _WRONG_CODE_WEIGHT if are_wrong else _RIGHT_CODE_WEIGHT
        rarity = self._rarity(a, b, min(len(self._holders[trait]) for trait in shared))
        evidence = Evidence(kind, len(shapes), others, rarity * units * scale)
        yield evidence, _lines_of(ours, shapes), _lines_of(theirs, shapes)

    def _name_evidence(self, a: _Own, b: _Own, counted: set[str], scale: float) -> Iterator[_Found]:
        if not a.rare_naming & b.rare_naming:
            return
        names = {n for n in self._traits(a.answer).names if n not in a.given and n not in b.given}
        if len(names - counted) < _MIN_OWN_NAMES:
            return
        sharers = len(set.intersection(*(self._users[name] for name in names)))
        if sharers <= MAX_SHARERS:
            counted |= names
            weight = self._rarity(a, b, sharers) * _NAMES_WEIGHT * scale
            ours, theirs = (
                [word.span() for word in re.finditer(r"\w+", own.answer.text) if word[0] in names]
                for own in (a, b)
            )
            yield Evidence("names", len(names), sharers - 2, weight), ours, theirs

    def _rarity(self, a: _Own, b: _Own, sharers: int) -> float:
        among = min(self._same_exercise[self._exercise(own.answer)] for own in (a, b))
        return _surprise(sharers, among)

    def _text_evidence(self, a: _Own, b: _Own, shared: frozenset[str]) -> Iterator[_Found]:
        is_code = a.answer.cell.is_code
        if not shared or not (is_code or _is_same_prose(a, b, len(shared))):
            return
        marks = [list(_words_of(self._traits(own.answer), shared, own.given)) for own in (a, b)]
        parts = [
            [own.answer.text[start:end] for start, end in spans]
            for own, spans in zip((a, b), marks, strict=True)
        ]
        texts = [" ".join(dict.fromkeys(side)) for side in parts]
        if (length := min(map(length_in_words, texts))) < PHRASE_WORDS:
            return
        usual = sorted(len(self._holders[trait]) for trait in shared)[len(shared) // 2]
        weight = _surprise(usual, self.size) * min(length / _WORDS_PER_UNIT, _MAX_TEXT_UNITS)
        words = min(len(text.split()) for text in texts)
        kind: Kind = "comments" if is_code else "written"
        yield Evidence(kind, words, self._others(shared), weight), marks[0], marks[1]

    def _others(self, traits: Collection[str]) -> int:
        return len(set.intersection(*sorted((self._holders[t] for t in traits), key=len))) - 2

    def _is_omission(self, answer: Answer, given: Given) -> bool:
        """Whether it fails, and is the model answer with a part missing, but no starter."""
        shapes = self._traits(answer).shapes
        return (
            answer.is_wrong
            and shapes < self._code(answer.cell.source).shapes
            and not any(shapes <= self._code(s).shapes for s in given.starters[answer.cell.id])
        )

    def _traits(self, answer: Answer) -> Traits:
        return (self._code if answer.cell.is_code else self._prose)(answer.text)

    def _all_traits(self, answer: Answer) -> tuple[str, ...]:
        traits = self._traits(answer)
        return (*traits.shapes, *traits.phrases, self._wholes[answer], self._naming(answer))

    def _naming(self, answer: Answer) -> str:
        return "\t".join((*answer.place, *sorted(self._traits(answer).names)))

    def _whole(self, answer: Answer) -> str:
        """All of its statements, in any order, as one trait."""
        shapes = sorted(shape for shape, _ in self._traits(answer).statements)
        return "\n".join((*answer.place, *shapes))

    def _exercise(self, answer: Answer) -> tuple[Place, frozenset[str]]:
        """On different papers, an exercise is the same only if its model answer is."""
        return answer.place, self._code(answer.cell.source).shapes


def _surprise(sharers: int, among: int) -> float:
    """The log of the odds against a given classmate having what one student has."""
    return math.log((among + _UNSEEN_STUDENTS) / (sharers - 1))


def _lines_of(traits: Traits, shapes: Collection[str]) -> list[Span]:
    return [span for shape, spans in traits.statements if shape in shapes for span in spans]


def _words_of(traits: Traits, phrases: frozenset[str], given: Given) -> Iterator[Span]:
    """The runs of words that are in one of `phrases`, and in no phrase that was given."""
    for passage, offset in traits.passages:
        shared, quoted = set[int](), set[int]()
        for phrase in phrases_in(passage):
            if phrase.text in phrases:
                shared.update(range(phrase.first, phrase.end))
            elif phrase.text in given:
                quoted.update(range(phrase.first, phrase.end))
        if own := shared - quoted:
            spans = word_spans(passage)
            firsts = sorted(word for word in own if word - 1 not in own)
            lasts = sorted(word for word in own if word + 1 not in own)
            for first, last in zip(firsts, lasts, strict=True):
                yield offset + spans[first][0], offset + spans[last][1]
