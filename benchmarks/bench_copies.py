"""How many planted copies the report misses in an invented class, and how many false alarms.

A model wrote the students' habits and sentences. Answers come from real lessons, and have the
verdict that the lesson gives them: nothing is run. The settings were tuned on seed 0.

    python benchmarks/bench_copies.py [COUNT ...] [--seeds 1 2 3] [--lessons 03 04 07]
"""

import argparse
import ast
import builtins
import functools
import json
import random
import re
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

from rich.console import Console
from rich.table import Table

from statelab_grader.course.folder import Course, open_course
from statelab_grader.course.scores import StoredWork
from statelab_grader.course.status import read_answer_key
from statelab_grader.grading.python_cells import words
from statelab_grader.grading.results import CheckResult, ExerciseResult, Results
from statelab_grader.lessons import Exercise, Lesson, bundled_lessons, read_lesson, release_notebook
from statelab_grader.lessons.files import named_lessons
from statelab_grader.lessons.translating.comments import comments
from statelab_grader.lessons.translating.translations import languages, translated
from statelab_grader.lessons.verify.mutants import mutants
from statelab_grader.reports.copies import answers_in, compare_answers
from statelab_grader.workflows.init import init_course

LEVELS = ("verbatim", "renamed", "renamed, no comments", "two exercises", "group of four")
KOREAN_SHARE = 0.3

# In "{a|b}" a student picks one, the earlier more often. NAME is a name from their code.
SHORT_COMMENTS = {
    "en": "{TODO|fixed|my answer|build the graph|return the update|add the nodes and edges"
    "|not sure about this one|only return what changed|define the state schema here}",
    "ko": "{수정함|그래프 만들기|상태 정의|바뀐 값만 반환|노드와 엣지를 추가한다|잘 모르겠음}",
}
OWN_COMMENTS = {
    "en": "{|I think |note: |so |here |careful, |remember that |apparently }{NAME|this|this line|"
    "the node|this part|the next step} {needs|keeps|returns|updates|must not touch|reads|replaces|"
    "adds to|checks|builds} {the state|the old value|NAME|"
    "the list|the new items|only one key|a copy|"
    "what came before}{| first| every time| as in the hint| or the check fails| like the example"
    " above| because of the reducer| before the next step| (took me ages)| and nothing else}",
    "ko": "{|여기서 |주의: |아마 |일단 |"
    "힌트대로 }{NAME 함수는|이 노드는|이 줄은|이 부분은|리듀서가} "
    "{상태를|이전 값을|NAME 값을|리스트를|새 항목만|키 하나만|"
    "복사본을} {|먼저 |매번 |그대로 |따로 }"
    "{반환한다|유지한다|바꿔야 함|읽는다|덮어씀|합쳐 준다|"
    "확인해야 한다}{| (안 그러면 실패)| 예제처럼}",
}
SENTENCES = {
    "en": "{|I think |In my design |Clearly |For me, |Also, }{TOPIC|the key for TOPIC|NAME} "
    "{belongs in the state|should be in the state|goes in a Store|is overwritten|needs a reducer|"
    "stays outside the state|is a list with operator.add|can be a plain value|must be kept}"
    "{ because| since|, as|, given that| so that} {it is needed after the pause|only the latest"
    " value matters|we want the whole history|it can't be serialized|the router reads it|one node"
    " writes it|later steps depend on it|nothing else changes it|it would be lost otherwise}"
    "{.|.| in this graph.| on every run.|, I believe.| when we resume.}",
    "ko": "{|제 생각에 |그리고 |또한 |"
    "이 설계에서 }{TOPIC 항목은|TOPIC 값은|NAME 키는} {일시 정지 후에도"
    " 필요하므로|최신 값만 중요하기 때문에|"
    "전체 기록이 필요해서|직렬화할 수 없으므로|라우터가 읽어야"
    " 하니까|노드 하나만 쓰기 때문에|사라지면 안 되므로} {상태에 둡니다|상태에 넣어야 한다|Store에"
    " 저장합니다|덮어쓰면 됩니다|리듀서가 필요합니다|상태 밖에 둔다|리스트로 누적합니다}.",
}
NAMES = ("s", "st", "data", "cur", "prev", "res", "out", "val", "item", "acc", "tmp", "x", "my")


@dataclass(frozen=True)
class Attempt:
    text: str
    is_right: bool


@dataclass(frozen=True)
class Student:
    language: str
    attempts: dict[str, Attempt]  # by exercise


def favourite(chance: random.Random, options: list):
    return chance.choices(options, [1 / rank for rank in range(1, len(options) + 1)])[0]


def sentence(chance: random.Random, pattern: str, names: list[str]) -> str:
    text = re.sub(r"\{(.*?)\}", lambda found: favourite(chance, found[1].split("|")), pattern)
    return re.sub("NAME", lambda _: chance.choice(names or ["state"]), text)


@functools.cache
def mistakes(exercise: Exercise) -> list[str]:
    """The commonest first: those that the author foresaw, then the mutants."""
    right = dict(exercise.equivalents)
    wrong = [variant.source for variant in exercise.wrong]
    return wrong + [mutant.source for mutant in mutants(exercise) if mutant.name not in right]


def renamed(chance: random.Random, source: str, fixed: set[str]) -> str:
    """With new names for the variables, functions, classes and keys that are not `fixed`."""
    bound = set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                bound.add(name)
            case ast.FunctionDef(name) | ast.ClassDef(name):
                bound.add(name)
    new: dict[str, str] = {}
    for name in sorted(bound - fixed - set(dir(builtins))):
        stem = chance.choice(NAMES)
        new[name] = f"{stem}_{name}" if stem in new.values() or stem in words(source) else stem
    return re.sub(r"#.*|\.\w+\(|operator\.\w+|\w+", lambda word: new.get(word[0], word[0]), source)


def styled(source: str, habits: set[str]) -> str:
    """The same behaviour, written as this student writes. `source` is from `ast.unparse`."""
    rewrites = {
        "result": (r"(?m)^( +)return (\{.*)$", r"\1result = \2\n\1return result"),
        "get": (r"state\[('\w+')\](?! *[-+]?=|\.|\[)", r"state.get(\1)"),
        "hints": (r"(?m)^(def \w+\(state)\):", r"\1: dict) -> dict:"),
        "dict": (r"return \{'(\w+)': ([^,{}\n]+)\}", r"return dict(\1=\2)"),
        "print": (r"(?m)^(def (\w+)\(state.*:)$", r"\1\n    print('\2', state)"),
        "lambda": (r"operator\.add\]", r"lambda a, b: a + b]"),
    }
    for habit, (old, new) in rewrites.items():
        if habit in habits:
            source = re.sub(old, new, source)
    return source


def with_comment(chance: random.Random, source: str, comment: str) -> str:
    lines = source.split("\n")
    place = chance.choice([n for n, line in enumerate(lines) if line.strip()])
    indent = lines[place][: -len(lines[place].lstrip())]
    lines.insert(place, "\n".join(f"{indent}# {line}" for line in comment.split("\n")))
    return "\n".join(lines)


def written_answer(chance: random.Random, exercise: Exercise, language: str) -> str:
    """Honest answers restate the prompt, and many of their clauses are the same."""
    topics = re.findall(r"(?m)^- (.+?)[;.]?$", exercise.prompt) or [exercise.title]
    names = re.findall(r"`(\w+)", exercise.answer)
    parts = []
    for topic in topics * chance.choice([1, 1, 2]):
        short = " ".join(topic.split()[: chance.choice([3, 4, 20])])
        parts.append(sentence(chance, SENTENCES[language], names).replace("TOPIC", short))
    if chance.random() < 0.15:  # the model answer is published, and some lean on it
        parts.append(exercise.answer.split("\n\n")[-1])
    return " ".join(parts)


def honest_student(chance: random.Random, lesson: Lesson) -> Student:
    is_korean = "ko" in languages(lesson) and chance.random() < KOREAN_SHARE
    language = "ko" if is_korean else "en"
    skill, talk = chance.uniform(0.45, 1.0), chance.choice([0, 0, 0.2, 0.5, 1.0])
    odds = {"result": 0.2, "get": 0.12, "hints": 0.15, "dict": 0.04, "print": 0.08, "lambda": 0.06}
    habits = {habit for habit, share in odds.items() if chance.random() < share}
    renames, double_quotes = chance.random() < 0.5, chance.random() < 0.7
    attempts = {}
    for exercise in in_language(lesson, language).exercises:
        if exercise.kind == "predict" or chance.random() < 0.06:
            continue
        if exercise.kind == "written":
            attempts[exercise.id] = Attempt(written_answer(chance, exercise, language), True)
            continue
        is_right = chance.random() < skill
        right = [exercise.answer, *(variant.source for variant in exercise.right)]
        source = ast.unparse(
            ast.parse(favourite(chance, right if is_right else mistakes(exercise)))
        )
        source = styled(source, {habit for habit in sorted(habits) if chance.random() < 0.7})
        if renames:
            source = renamed(chance, source, words(exercise.starter + exercise.prompt))
        if double_quotes and '"' not in source:
            source = source.replace("'", '"')
        said = [each.text for each in comments(exercise.starter) if chance.random() < 0.8]
        names = re.findall(r"def (\w+)", source)
        for _ in range(sum(chance.random() < talk / 2 for _ in range(3))):
            pattern = chance.choice([SHORT_COMMENTS, OWN_COMMENTS])[language]
            said.append(sentence(chance, pattern, names))
        for comment in said:
            source = with_comment(chance, source, comment)
        attempts[exercise.id] = Attempt(source, is_right)
    return Student(language, attempts)


@functools.cache
def in_language(lesson: Lesson, language: str) -> Lesson:
    return translated(lesson, language)


def disguised(chance: random.Random, exercise: Exercise, attempt: Attempt, level: str) -> Attempt:
    if level == "verbatim":
        return attempt
    if exercise.kind == "written":
        parts = attempt.text.split(". ")
        chance.shuffle(parts)
        kept = (word for word in ". ".join(parts).split() if chance.random() > 0.05)
        return replace(attempt, text=" ".join(kept))
    text = attempt.text
    if level == "renamed, no comments":
        text = ast.unparse(ast.parse(text))
    blocks = re.split(r"\n+(?=def )", text)  # the first and the last may hold more than a function
    blocks[1:-1] = reversed(blocks[1:-1])
    needed = {word for check in exercise.checks for word in words(check.visible + check.hidden)}
    text = renamed(chance, "\n\n\n".join(blocks), needed)
    text = text.translate(str.maketrans("'\"", "\"'")).replace(", ", ",").replace(" = ", "=")
    return replace(attempt, text=text)


def invented_class(
    lesson: Lesson, count: int, seed: int
) -> tuple[list[Student], list[tuple[str, list[int]]]]:
    """And each planted copy's level and students. A class of under 20 is all honest."""
    chance = random.Random(f"{lesson.name} {count} {seed}")
    students = [honest_student(chance, lesson) for _ in range(count)]
    exercises = {exercise.id: exercise for exercise in lesson.exercises}
    free, planted = chance.sample(range(count), count), []
    levels = [*LEVELS[:-1] * (4 if count >= 100 else 1), LEVELS[-1]]
    for level in levels if count >= 20 else ():
        source, *copiers = (free.pop() for _ in range(4 if level == "group of four" else 2))
        planted.append((level, [source, *copiers]))
        for copier in copiers:
            theirs, ours = students[source].attempts, students[copier].attempts
            taken = chance.sample(sorted(theirs), 2) if level == "two exercises" else theirs
            copied = {
                name: disguised(chance, exercises[name], theirs[name], level) for name in taken
            }
            if level == "renamed, no comments":  # so careful a copier writes their own prose
                copied = {n: a for n, a in copied.items() if exercises[n].kind != "written"}
            students[copier] = replace(students[copier], attempts=ours | copied)
    return students, planted


@functools.cache
def released(lesson: Lesson, language: str) -> str:
    return json.dumps(release_notebook(lesson, language))


def hand_in(course: Course, lesson: Lesson, students: list[Student]) -> list[StoredWork]:
    key, stored = read_answer_key(course, lesson.name), []
    for number, student in enumerate(students):
        notebook = json.loads(released(lesson, student.language))
        cells, results = {cell["id"]: cell for cell in notebook["cells"]}, []
        for exercise in lesson.exercises:
            if attempt := student.attempts.get(exercise.id):
                cells[exercise.cell_id]["source"] = attempt.text
                check = CheckResult("", "", "", 1, "right" if attempt.is_right else "wrong")
                about = (exercise.id, exercise.title, exercise.kind, exercise.cell_id)
                results.append(ExerciseResult(*about, attempt.text, checks=(check,)))
        submission = course.submission(lesson.name, f"s{number:04}")
        submission.folder.mkdir(parents=True, exist_ok=True)
        (submission.folder / f"{lesson.name}.ipynb").write_text(json.dumps(notebook))
        graded = Results(lesson.title, student.language, "", key.digest, tuple(results))
        stored.append(StoredWork(submission, key, None, graded, None))
    return stored


def measure(course: Course, lesson: Lesson, count: int, seed: int) -> Counter[str]:
    students, planted = invented_class(lesson, count, seed)
    stored = hand_in(course, lesson, students)
    started = time.process_time()
    answers = [a for work in stored for a in answers_in(work.submission.student, [work])]
    comparison = compare_answers(course, lesson.name, answers)
    tally = Counter(seconds=time.process_time() - started, classes=1)
    listed = {frozenset(int(name[1:]) for name in pair.students) for pair in comparison.pairs}
    for level, members in planted:
        for pair in map(frozenset, combinations(members, 2)):
            tally[level] += 1
            tally[f"missed {level}"] += pair not in listed
            listed.discard(pair)
    tally["false"] = len(listed)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("counts", nargs="*", type=int, default=[5, 30, 200, 1000])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--lessons", nargs="+", default=["03", "04", "07"])
    options = parser.parse_args()
    lessons = [read_lesson(path) for path in named_lessons(bundled_lessons(), options.lessons)]
    columns = ("Students", "Lesson", *LEVELS, "False alarms", "CPU s")
    table = Table(*columns, title=f"Planted pairs missed, over seeds {options.seeds}")
    with tempfile.TemporaryDirectory() as scratch:
        list(init_course(Path(scratch, "course"), *(lesson.path for lesson in lessons)))
        course = open_course(Path(scratch, "course"))
        for count in options.counts:
            for lesson in lessons:
                total = sum((measure(course, lesson, count, s) for s in options.seeds), Counter())
                misses = (f"{total[f'missed {level}']}/{total[level]}" for level in LEVELS)
                seconds = f"{total['seconds'] / total['classes']:.2f}"
                table.add_row(str(count), lesson.name[:2], *misses, str(total["false"]), seconds)
    Console(width=120).print(table)


if __name__ == "__main__":
    main()
