// The course that the panel shows, kept current as the learner edits, checks and saves.
import { PathExt } from "@jupyterlab/coreutils";
import { type INotebookTracker, NotebookActions, type NotebookPanel } from "@jupyterlab/notebook";
import { Debouncer, Poll } from "@lumino/polling";
import { Signal } from "@lumino/signaling";

import { cellsToSend } from "./cells";
import { desk, fill } from "./desk";
import { askClass, type Course, fetchCourse, type Lesson, Refusal } from "./server";

const PAUSE_MS = 300; // after the last key or check
const STATUS_MS = 30_000;
const POLL_MS = 15_000; // for what happens outside this page, such as `statelab check`

export class CourseModel {
  readonly changed = new Signal<this, void>(this);
  folder = "";
  course: Course | null = null;
  /** What the panel is doing, or what came of it. */
  status = "";
  isBusy = false;

  private readonly soon = new Debouncer(() => this.refresh(), PAUSE_MS);
  private expiry: ReturnType<typeof setTimeout> | undefined;
  private requests = Promise.resolve();

  constructor(
    private readonly notebooks: INotebookTracker,
    private readonly browsedFolder: () => string,
  ) {
    const refreshSoon = () => void this.soon.invoke();
    NotebookActions.executed.connect(refreshSoon);
    notebooks.currentChanged.connect(refreshSoon);
    notebooks.widgetAdded.connect((_, notebook) => {
      notebook.context.model.contentChanged.connect(refreshSoon);
      notebook.context.fileChanged.connect(refreshSoon);
      notebook.disposed.connect(refreshSoon);
    });
    new Poll({ factory: () => this.refresh(), frequency: { interval: POLL_MS, backoff: false } });
  }

  get currentFile(): string | null {
    const notebook = this.notebooks.currentWidget;
    return notebook && this.isInFolder(notebook) ? this.fileOf(notebook) : null;
  }

  /** In a class, each lesson has a folder of its own, and is known by its whole path. */
  fileOf({ context }: NotebookPanel): string {
    return desk?.hasClass ? context.path : PathExt.basename(context.path);
  }

  lesson(file: string): Lesson | undefined {
    return this.course?.lessons.find((lesson) => lesson.file === file);
  }

  openNotebooks(folder = this.folder): NotebookPanel[] {
    return this.notebooks.filter((each) => each.context.isReady && this.isInFolder(each, folder));
  }

  say(name: string, values: Record<string, string | number> = {}): string {
    return fill(this.course?.words[name] ?? desk?.wording[name] ?? "", values);
  }

  tell(status: string, isBusy = this.isBusy): void {
    // It is about the kernel as it was, so it must not outlive a restart by long.
    clearTimeout(this.expiry);
    if (status && !isBusy) this.expiry = setTimeout(() => this.tell(""), STATUS_MS);
    this.status = status;
    this.isBusy = isBusy;
    this.changed.emit();
  }

  /** Do what a button asks, unless another button is still at work. */
  async work(action: () => Promise<void>): Promise<void> {
    if (this.isBusy) return;
    this.tell("", true);
    try {
      await action();
    } catch (error) {
      const isWorded = error instanceof Refusal;
      this.tell(isWorded ? error.message : this.say("failed", { cause: String(error) }));
    }
    await this.refresh(true);
    this.tell(this.status, false);
  }

  /** One at a time, so that an older reply never replaces a newer one. */
  refresh(isFresh = false): Promise<void> {
    const load = () => (desk?.hasClass ? this.loadClass(isFresh) : this.load());
    this.requests = this.requests.then(load);
    return this.requests;
  }

  /** Unless `isFresh`, deadlines and scores may be a few seconds old. */
  private async loadClass(isFresh: boolean): Promise<void> {
    const request = { open: this.unsavedCells(""), isFresh };
    this.course = await askClass<Course>("view", request).catch(() => this.course);
    this.changed.emit();
  }

  /** The first of the likely folders that has lessons. If none has, the last one stays. */
  private async load(): Promise<void> {
    const path = this.notebooks.currentWidget?.context.path;
    const likely = [path === undefined ? this.browsedFolder() : PathExt.dirname(path), ""];
    for (const folder of new Set([...likely, this.folder])) {
      // JupyterLab itself tells of a lost server, and a deleted folder has no lessons.
      const course = await fetchCourse(folder, this.unsavedCells(folder)).catch(() => null);
      if (course && (course.lessons.length > 0 || folder === this.folder)) {
        [this.folder, this.course] = [folder, course];
        if (course.lessons.length > 0) break;
      }
    }
    this.changed.emit();
  }

  private unsavedCells(folder: string): Record<string, unknown[]> {
    const edited = this.openNotebooks(folder).filter((each) => each.context.model.dirty);
    return Object.fromEntries(
      edited.map((each) => [this.fileOf(each), cellsToSend(each)]),
    );
  }

  private isInFolder(notebook: NotebookPanel, folder = this.folder): boolean {
    return desk?.hasClass === true || PathExt.dirname(notebook.context.path) === folder;
  }
}
