// What the panel's buttons do in a classroom.
import { PathExt } from "@jupyterlab/coreutils";
import type { IDocumentManager } from "@jupyterlab/docmanager";
import type { NotebookPanel } from "@jupyterlab/notebook";

import type { Actions } from "./actions";
import { localTime } from "./desk";
import { askPasswords, confirm, showText } from "./dialogs";
import type { CourseModel } from "./model";
import type { Saver } from "./saving";
import { askClass, type Lesson, Refusal } from "./server";

const SCORE_POLL_MS = 2000;
const SCORE_POLLS = 30;

export class ClassActions {
  /** The assignments whose last Submit got no answer. */
  private readonly unanswered = new Set<string>();

  constructor(
    private readonly documents: IDocumentManager,
    private readonly model: CourseModel,
    private readonly actions: Actions,
    private readonly saver: Saver,
  ) {}

  fetch(lesson: Lesson): Promise<void> {
    return this.model.work(async () => {
      await askClass("fetch", { name: nameOf(lesson) });
      await this.model.refresh(true);
      await this.actions.goTo((this.find(nameOf(lesson)) ?? lesson).file);
    });
  }

  update(lesson: Lesson): Promise<void> {
    const { model, saver } = this;
    return model.work(async () => {
      await saver.save(nameOf(lesson));
      const { told } = await askClass<{ told: string[] }>("fetch", { name: nameOf(lesson) });
      await saver.reload(nameOf(lesson));
      if (told.length > 0) void showText(model.say("updated"), told.join("\n\n"), model.say("close"));
    });
  }

  submit(lesson: Lesson): Promise<void> {
    const { model } = this;
    return model.work(async () => {
      await model.refresh(true);
      const warnings = this.warnings(this.find(nameOf(lesson)) ?? lesson);
      const labels = { yes: model.say("submit_anyway"), no: model.say("cancel") };
      const title = model.say("submit_title", { title: lesson.title });
      if (warnings.length > 0 && !(await confirm(title, warnings, labels))) return;
      model.tell(model.say("submitting"));
      const isSent = await this.send(nameOf(lesson));
      model.tell(isSent ? model.say("was_submitted", { title: lesson.title }) : "");
      if (isSent) void this.awaitScore(nameOf(lesson));
    });
  }

  openFeedback(lesson: Lesson): Promise<void> {
    return this.model.work(async () => {
      const { paths } = await askClass<{ paths: string[] }>("feedback", { name: nameOf(lesson) });
      for (const path of paths) {
        const page = this.documents.openOrReveal(path, "HTML Viewer");
        if (page?.context.isReady) await page.context.revert(); // it may have been returned again
      }
    });
  }

  changePassword(): Promise<void> {
    const { model } = this;
    return model.work(async () => {
      const labels = ["old", "new", "repeat"].map((name) => model.say(`${name}_password`));
      const typed = await askPasswords(model.say("password"), labels, model.say("cancel"));
      if (!typed) return;
      let told = model.say("password_changed");
      try {
        if (typed[1] !== typed[2]) throw new Refusal(model.say("passwords_differ"));
        await askClass("password", { old: typed[0], new: typed[1] });
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        told = error.message;
      }
      void showText(model.say("password"), told, model.say("close"));
    });
  }

  /** A lesson links to the next as if they shared a folder. In a class, each has its own. */
  handleLinks(notebook: NotebookPanel, showPanel: () => void): void {
    const follow = (event: MouseEvent) => {
      const link = event.target instanceof Element ? event.target.closest("a") : null;
      const name = /\/([\w-]+)\.ipynb$/.exec(link?.pathname ?? "")?.[1];
      const own = this.model.lesson(this.model.fileOf(notebook));
      const folder = PathExt.dirname(notebook.context.path);
      const isBeside = link?.pathname.endsWith(`/${encodeURIComponent(folder)}/${name}.ipynb`);
      const isLesson = name === "index" || /^\d\d_/.test(name ?? "") || this.find(name ?? "");
      if (!own || !name || !isBeside || !isLesson || name === PathExt.basename(own.file, ".ipynb")) {
        return;
      }
      event.preventDefault();
      event.stopPropagation();
      if (name === "index") showPanel();
      else void this.openLesson(name);
    };
    notebook.content.node.addEventListener("click", follow, true);
  }

  private async openLesson(name: string): Promise<void> {
    const { model } = this;
    await model.refresh(true);
    const lesson = this.find(name);
    if (lesson?.assignment?.isFetched) {
      await this.actions.goTo(lesson.file);
    } else if (lesson?.assignment?.isReleased) {
      await this.fetch(lesson);
    } else if (model.course?.term) {
      await showText(name, model.say("not_released"), model.say("close"));
    } else {
      const path = `${name}/${name}.ipynb`;
      await this.documents.services.contents.get(path, { content: false }).then(
        () => this.documents.openOrReveal(path),
        () => showText(name, model.say("not_here"), model.say("close")),
      );
    }
  }

  private find(name: string): Lesson | undefined {
    return this.model.course?.lessons.find((lesson) => nameOf(lesson) === name);
  }

  private warnings({ assignment, exercises, problem }: Lesson): string[][] {
    const { model } = this;
    const [standing, warnings] = [assignment?.standing, problem ? [[problem]] : []];
    if (!standing) warnings.push([model.say("warn_unknown")]);
    if (standing?.isLate && standing.deadline) {
      const { deadline, penalty, submissions } = standing;
      const late = [model.say("warn_late", { time: localTime(deadline) })];
      if (penalty > 0) late.push(model.say("warn_penalty", { penalty }));
      const last = submissions[submissions.length - 1];
      if (last && last <= deadline) late.push(model.say("warn_replaces"));
      warnings.push([late.join(" ")]);
    }
    if (standing?.tries && standing.triesLeft === 0) warnings.push([model.say("warn_tries")]);
    if (assignment?.hasUpdate) warnings.push([model.say("warn_update")]);
    const open = exercises.filter((each) => each.hasPoints && !each.isDone);
    const named = open.map(({ title, label }) => `${title} · ${label}`);
    return open.length > 0 ? [...warnings, [model.say("warn_exercises"), ...named]] : warnings;
  }

  /** Until it has arrived, or the student gives up. */
  private async send(name: string): Promise<boolean> {
    const { model } = this;
    for (;;) {
      let failure = { title: model.say("maybe_sent"), text: model.say("cut") };
      try {
        await this.saver.save(name);
        const isRetry = this.unanswered.has(name);
        this.unanswered.add(name);
        await askClass("submit", { name, isRetry });
        this.unanswered.delete(name);
        return true;
      } catch (error) {
        if (error instanceof Refusal) failure = { title: model.say("not_sent"), text: error.message };
      }
      const labels = { yes: model.say("try_again"), no: model.say("cancel") };
      if (!(await confirm(failure.title, [[failure.text]], labels))) return false;
    }
  }

  /** Where work is graded on submit, the score shouldn't wait for the panel's slow poll. */
  private async awaitScore(name: string): Promise<void> {
    const isExpected = Boolean(this.find(name)?.assignment?.standing?.triesLeft);
    for (let poll = 0; isExpected && poll < SCORE_POLLS; poll++) {
      await new Promise((resolve) => setTimeout(resolve, SCORE_POLL_MS));
      await this.model.refresh(true);
      const { returned, submissions = [] } = this.find(name)?.assignment?.standing ?? {};
      if (returned && returned.submission === submissions[submissions.length - 1]) break;
    }
    if (isExpected) setTimeout(() => void this.model.refresh(true), SCORE_POLL_MS); // the tries
  }
}

function nameOf(lesson: Lesson): string {
  return lesson.assignment?.name ?? "";
}
