// What the panel's buttons do, and those that a lesson's cards and hints have.
import type { JupyterFrontEnd } from "@jupyterlab/application";
import { MainAreaWidget } from "@jupyterlab/apputils";
import { CodeCell } from "@jupyterlab/cells";
import { PathExt } from "@jupyterlab/coreutils";
import type { IDocumentManager } from "@jupyterlab/docmanager";
import { NotebookActions, NotebookPanel } from "@jupyterlab/notebook";
import { OutputArea, OutputAreaModel, SimplifiedOutputArea } from "@jupyterlab/outputarea";
import type { Widget } from "@lumino/widgets";

import { catchUp } from "./catchUp";
import { cellName, partIndex, setupIndex } from "./cells";
import { showText } from "./dialogs";
import { courseIcon } from "./icon";
import type { CourseModel } from "./model";
import { type Exercise, makeProblem, updateCourse } from "./server";

export class Actions {
  private answerView: Widget | null = null;

  constructor(
    private readonly app: JupyterFrontEnd,
    private readonly documents: IDocumentManager,
    private readonly model: CourseModel,
  ) {}

  /** Open a lesson, at an exercise if one is given. It runs nothing. */
  async goTo(file: string, exercise?: Exercise): Promise<NotebookPanel> {
    const notebook = this.documents.openOrReveal(PathExt.join(this.model.folder, file), "Notebook");
    if (!(notebook instanceof NotebookPanel)) throw new Error(file);
    await notebook.context.ready;
    await notebook.revealed;
    if (exercise) await reveal(notebook, exercise);
    return notebook;
  }

  continue(): Promise<void> {
    return this.model.work(async () => {
      await this.model.refresh();
      const next = this.model.course?.next;
      if (!next) return;
      const exercise = this.model.lesson(next.file)?.exercises.find((e) => e.id === next.exercise);
      const notebook = await this.goTo(next.file, exercise);
      const end = exercise ? partIndex(notebook, exercise, "answer") : -1;
      await catchUp(notebook, Math.max(end, setupIndex(notebook) + 1), this.model);
      if (exercise) {
        await reveal(notebook, exercise); // again, as new outputs may have moved it
      } else {
        await moveTo(notebook, setupIndex(notebook) + 1, 0);
      }
    });
  }

  practise(): Promise<void> {
    return this.model.work(async () => {
      this.model.tell(this.model.say("making_problem"));
      const notebook = await this.goTo((await makeProblem(this.model.folder)).file);
      // Each problem has a kernel, and a learner may do dozens.
      notebook.disposed.connect(() => {
        void this.documents.services.sessions.stopIfNeeded(notebook.context.path);
      });
      if (await catchUp(notebook, setupIndex(notebook) + 1, this.model)) this.model.tell("");
    });
  }

  /** Run the whole lesson, so that each check has a verdict again. */
  checkAll(file: string): Promise<void> {
    return this.model.work(async () => {
      const notebook = await this.goTo(file);
      await catchUp(notebook, Infinity, this.model);
    });
  }

  /** Run the cells above this one, and then this one. */
  runUpTo(notebook: NotebookPanel, cell: CodeCell): Promise<void> {
    return this.model.work(async () => {
      if (await catchUp(notebook, notebook.content.widgets.indexOf(cell), this.model)) {
        await CodeCell.execute(cell, notebook.sessionContext);
      }
    });
  }

  /** For a button in one of an exercise's cells. */
  async showAnswerAt(notebook: NotebookPanel, index: number, isStuck: boolean): Promise<void> {
    await this.model.refresh();
    const file = this.model.fileOf(notebook);
    const cell = notebook.content.widgets[index];
    const name = cell ? cellName(cell.model).replace(/-(check|hints)$/, "") : "";
    const exercises = this.model.lesson(file)?.exercises ?? [];
    const exercise =
      exercises.find(({ id, checks }) => id === name || checks.some((each) => each.id === name)) ??
      exercises.filter((each) => partIndex(notebook, each, "answer") <= index).pop();
    if (exercise) await this.showAnswer(file, exercise, isStuck);
  }

  /** In a tab of its own, so that no answer is saved in the notebook. */
  showAnswer(file: string, exercise: Exercise, isStuck = false): Promise<void> {
    return this.model.work(async () => {
      const notebook = await this.goTo(file);
      const end = partIndex(notebook, exercise, "answer") + 1;
      if (!(await catchUp(notebook, end, this.model))) return;
      this.model.tell("");
      const outputs = new SimplifiedOutputArea({
        model: new OutputAreaModel({ trusted: true }),
        rendermime: notebook.content.rendermime, // which can draw this kernel's widgets
      });
      outputs.addClass("statelab-answer");
      this.answerView?.dispose();
      const view = (this.answerView = new MainAreaWidget({ content: outputs }));
      view.id = "statelab-answer";
      Object.assign(view.title, { label: this.model.say("answer"), icon: courseIcon });
      notebook.disposed.connect(() => view.dispose());
      this.app.shell.add(view, "main", { mode: "tab-after", ref: notebook.id });
      const options = `${JSON.stringify(exercise.id)}, stuck=${isStuck ? "True" : "False"}`;
      const code = `__import__("statelab").model_answer(${options})`;
      await OutputArea.execute(code, outputs, notebook.sessionContext);
    });
  }

  /** Open notebooks are saved first and read again after, so that no edit is lost. */
  update(): Promise<void> {
    return this.model.work(async () => {
      const open = this.model.openNotebooks().filter(({ context }) => {
        const file = PathExt.basename(context.path);
        return file === "index.ipynb" || this.model.lesson(file)?.isOutdated;
      });
      for (const { context } of open) if (context.model.dirty) await context.save();
      const { told } = await updateCourse(this.model.folder);
      for (const { context } of open) await context.revert();
      void showText(this.model.say("updated"), told.join("\n\n"), this.model.say("close"));
    });
  }
}

async function reveal(notebook: NotebookPanel, exercise: Exercise): Promise<void> {
  const prompt = partIndex(notebook, exercise, "prompt");
  if (prompt < 0) return;
  await moveTo(notebook, partIndex(notebook, exercise, "answer"), prompt);
}

/** Make one cell the active one, with another at the top of the window. */
async function moveTo({ content }: NotebookPanel, active: number, top: number): Promise<void> {
  content.deselectAll();
  content.activeCellIndex = active;
  // Otherwise Tab would go on from the cell that was active before.
  if (content.mode === "command" && content.node.contains(document.activeElement)) {
    await NotebookActions.focusActiveCell(content, { waitUntilReady: false, preventScroll: true });
  }
  await content.scrollToItem(top, "start");
}
