// The sidebar: Continue, and every lesson with its exercises.
import { ReactWidget } from "@jupyterlab/ui-components";
import React, { useEffect, useRef, useState } from "react";

import type { Actions } from "./actions";
import type { ClassActions } from "./classActions";
import { AssignmentView, ClassFooter, TermTotal } from "./classViews";
import { keepFocusIn } from "./focus";
import type { CourseModel } from "./model";
import { Prose } from "./prose";
import type { Course, Exercise, Lesson } from "./server";

interface Props {
  model: CourseModel;
  actions: Actions;
  classActions: ClassActions;
}

export class CoursePanel extends ReactWidget {
  constructor(private readonly props: Props) {
    super();
    this.id = "statelab-panel";
    keepFocusIn(this.node);
    props.model.changed.connect(() => this.update());
  }

  protected render(): JSX.Element {
    const { course } = this.props.model;
    return course ? <CourseView course={course} {...this.props} /> : <></>;
  }
}

function CourseView({ course, ...props }: Props & { course: Course }): JSX.Element {
  const { model, actions } = props;
  if (course.lessons.length === 0 && !course.term) return <header>{model.say("no_lessons")}</header>;
  const isAllFetched = course.lessons.every(({ assignment }) => assignment?.isFetched ?? true);
  const next = course.next && model.lesson(course.next.file);
  const exercise = next?.exercises.find(({ id }) => id === course.next?.exercise);
  const exercises = course.lessons.flatMap((lesson) => lesson.exercises);
  const isNew = exercises.every(({ state }) => state === "untried");
  return (
    <>
      <header>
        <h2>{model.say("title")}</h2>
        {course.lessons.length === 0 && <p>{model.say("no_assignments")}</p>}
        {(exercises.length > 0 || !course.term) && (
          <p className="statelab-summary">{course.summary}</p>
        )}
        {course.term && <TermTotal term={course.term} model={model} />}
        {next && (
          <button
            className="statelab-continue"
            aria-disabled={model.isBusy}
            onClick={() => void actions.continue()}
          >
            <strong>{model.say(isNew ? "start" : "continue")}</strong>
            <Prose text={next.title} />
            {exercise && <Prose text={exercise.title} />}
          </button>
        )}
        {!next && isAllFetched && exercises.length > 0 && <p>{model.say("finished")}</p>}
        {course.topics.length > 0 && <PracticeView course={course} {...props} />}
        <p role="status">
          <Prose text={model.status} />
        </p>
        {course.lessons.some((lesson) => lesson.isOutdated) && (
          <div className="statelab-update">
            <p>{model.say("outdated")}</p>
            <button aria-disabled={model.isBusy} onClick={() => void actions.update()}>
              {model.say("update")}
            </button>
          </div>
        )}
      </header>
      <ol className="statelab-lessons">
        {course.lessons.map((lesson) => (
          <LessonView key={lesson.file} lesson={lesson} isNext={lesson === next} {...props} />
        ))}
      </ol>
      {course.term && <ClassFooter term={course.term} {...props} />}
    </>
  );
}

function PracticeView({ course, model, actions }: Props & { course: Course }): JSX.Element {
  const count = course.topics.filter(({ isMastered }) => isMastered).length;
  return (
    <div className="statelab-practice">
      <button aria-disabled={model.isBusy} onClick={() => void actions.practise()}>
        {model.say("practice")}
      </button>
      <details>
        <summary>{model.say("mastered", { count, all: course.topics.length })}</summary>
        {course.topics.map(({ title, label }) => (
          <p key={title}>
            <strong>{title}</strong> {label}
          </p>
        ))}
        <p className="statelab-quiet">{model.say("about_mastery")}</p>
      </details>
    </div>
  );
}

function LessonView(all: Props & { lesson: Lesson; isNext: boolean }): JSX.Element {
  const { lesson, isNext, ...props } = all;
  const { model, actions } = props;
  const isCurrent = model.currentFile === lesson.file;
  const [choice, setOpen] = useState<boolean | null>(null);
  const isHere = lesson.assignment?.isFetched ?? true;
  const isOpen = isHere && (choice ?? (isCurrent || isNext));
  const item = useRef<HTMLLIElement>(null);
  const isInFocus = isCurrent || (isNext && !model.lesson(model.currentFile ?? ""));
  useEffect(() => {
    if (isInFocus) item.current?.scrollIntoView({ block: "nearest" });
  }, [isInFocus]);
  const { right, exercises } = lesson.totals;
  return (
    <li ref={item} className="statelab-lesson" data-file={lesson.file} aria-current={isCurrent}>
      <button
        className="statelab-row"
        aria-expanded={isOpen}
        onClick={() => (isHere ? setOpen(!isOpen) : void props.classActions.fetch(lesson))}
      >
        <Prose text={lesson.title} />
        <span className="statelab-count" title={model.say("count", { right, exercises })}>
          {lesson.problem ? "⚠" : exercises > 0 && `${right}/${exercises}`}
        </span>
        <span className="statelab-marks" aria-hidden>
          {lesson.exercises
            .filter(({ isGraded }) => isGraded)
            .map(({ id, state }) => (
              <i key={id} data-state={state} />
            ))}
        </span>
      </button>
      {lesson.assignment && <AssignmentView lesson={lesson} {...props} />}
      {isOpen && lesson.problem && (
        <p>
          <Prose text={lesson.problem} />
        </p>
      )}
      {isOpen && !lesson.problem && (
        <ol>
          <li>
            <button className="statelab-link" onClick={() => void actions.goTo(lesson.file)}>
              {model.say("open")}
            </button>
            {lesson.exercises.some(({ state }) => ["changed", "unchecked"].includes(state)) && (
              <button
                className="statelab-link"
                aria-disabled={model.isBusy}
                onClick={() => void actions.checkAll(lesson.file)}
              >
                {model.say("check_all")}
              </button>
            )}
          </li>
          {lesson.exercises.map((exercise) => (
            <ExerciseView key={exercise.id} file={lesson.file} exercise={exercise} {...props} />
          ))}
        </ol>
      )}
    </li>
  );
}

function ExerciseView(props: Props & { file: string; exercise: Exercise }): JSX.Element {
  const { file, exercise, model, actions } = props;
  const isGuess = !exercise.isGraded && exercise.state === "wrong";
  return (
    <li data-exercise={exercise.id} data-state={isGuess ? "guessed" : exercise.state}>
      <button className="statelab-row" onClick={() => void actions.goTo(file, exercise)}>
        <span className="statelab-mark" aria-hidden>
          {exercise.mark}
        </span>
        <Prose text={exercise.title} />
        <small>
          {exercise.label} · {exercise.points}
        </small>
      </button>
      {exercise.offersAnswer && (
        <button
          className="statelab-link"
          aria-disabled={model.isBusy}
          onClick={() => void actions.showAnswer(file, exercise)}
        >
          {model.say("answer")}
        </button>
      )}
    </li>
  );
}
