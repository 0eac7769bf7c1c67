// The parts of the panel that only a classroom has.
import React from "react";

import type { ClassActions } from "./classActions";
import { desk, localTime } from "./desk";
import type { CourseModel } from "./model";
import type { Lesson, Standing, Term } from "./server";

interface Props {
  model: CourseModel;
  classActions: ClassActions;
}

export function TermTotal({ term, model }: { term: Term; model: CourseModel }): JSX.Element {
  if (!term.isReachable) return <p className="statelab-alert">{model.say("unreachable")}</p>;
  if (!term.total) return <></>;
  return (
    <details className="statelab-total">
      <summary>{model.say("total", term.total)}</summary>
      <p className="statelab-quiet">
        {model.say("total_of", term.total)}{" "}
        {term.total.dropped > 0 && model.say("total_dropped", term.total)}
      </p>
    </details>
  );
}

export function ClassFooter({ term, model, classActions }: Props & { term: Term }): JSX.Element {
  const classPage = desk?.classPage;
  return (
    <footer>
      {/* While it can't be known, it is taken to be on. */}
      {term.isLive === false ? (
        <p>{model.say("not_shared")}</p>
      ) : (
        <details>
          <summary>{model.say("shared")}</summary>
          <p>{model.say("shared_what")}</p>
        </details>
      )}
      {classPage && (
        <button onClick={() => window.open(classPage, "_blank", "noopener")}>
          {model.say("class_page")}
        </button>
      )}
      <button aria-disabled={model.isBusy} onClick={() => void classActions.changePassword()}>
        {model.say("password")}
      </button>
    </footer>
  );
}

export function AssignmentView(props: Props & { lesson: Lesson }): JSX.Element {
  const { lesson, model, classActions } = props;
  if (!lesson.assignment) return <></>;
  const { isReleased, isFetched, hasUpdate, standing } = lesson.assignment;
  const button = (label: string, action: "fetch" | "update" | "submit" | "openFeedback") => (
    <button aria-disabled={model.isBusy} onClick={() => void classActions[action](lesson)}>
      {model.say(label)}
    </button>
  );
  return (
    <div className="statelab-assignment">
      {standing && <Deadline standing={standing} model={model} />}
      {standing && <Submissions standing={standing} model={model} />}
      {standing && <Score standing={standing} model={model} />}
      {!isReleased && <p className="statelab-alert">{model.say("withdrawn")}</p>}
      {hasUpdate && <p className="statelab-alert">{model.say("has_update")}</p>}
      {isReleased && !isFetched && button("fetch", "fetch")}
      {hasUpdate && button("take_update", "update")}
      {isReleased && isFetched && button("submit", "submit")}
      {standing?.returned && button("feedback", "openFeedback")}
    </div>
  );
}

type Shown = { standing: Standing; model: CourseModel };

function Deadline({ standing, model }: Shown): JSX.Element {
  const { due, deadline, isExcused, isLate, submissions } = standing;
  if (isExcused) return <p>{model.say("excused")}</p>;
  if (!due || !deadline) return <></>;
  const times = { time: localTime(deadline), due: localTime(due) };
  return (
    <>
      <p>{model.say(deadline > due ? "extended" : "due", times)}</p>
      {isLate && submissions.length === 0 && (
        <p className="statelab-alert">{model.say("overdue")}</p>
      )}
    </>
  );
}

function Submissions({ standing, model }: Shown): JSX.Element {
  const { deadline, tries, triesLeft: left } = standing;
  const [latest, ...earlier] = [...standing.submissions].reverse().map((time) => {
    const isLate = deadline !== null && time > deadline;
    return model.say(isLate ? "submitted_late" : "submitted", { time: localTime(time) });
  });
  return (
    <>
      <p>{latest ?? model.say("not_submitted")}</p>
      {earlier.length > 0 && (
        <details className="statelab-quiet">
          <summary>{model.say("earlier", { count: earlier.length })}</summary>
          {earlier.map((text, number) => (
            <p key={number}>{text}</p>
          ))}
        </details>
      )}
      {tries > 0 && <p>{model.say("tries", { tries, left })}</p>}
    </>
  );
}

function Score({ standing: { returned, points, submissions }, model }: Shown): JSX.Element {
  if (!returned) return <></>;
  const { state, score, submission } = returned;
  return (
    <p>
      <strong>{model.say(state === "graded" ? "score" : `score_${state}`, { score, points })}</strong>{" "}
      {submission !== submissions[submissions.length - 1] &&
        model.say("score_of_earlier", { time: localTime(submission) })}
    </p>
  );
}
