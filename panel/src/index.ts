// The course panel. It appears in a classroom, or once JupyterLab is in a folder that has lessons.
import { JupyterFrontEnd, type JupyterFrontEndPlugin } from "@jupyterlab/application";
import { CodeCell } from "@jupyterlab/cells";
import { IDocumentManager } from "@jupyterlab/docmanager";
import { IDefaultFileBrowser } from "@jupyterlab/filebrowser";
import { INotebookTracker, type NotebookPanel } from "@jupyterlab/notebook";

import { Actions } from "./actions";
import { markOutdatedCards } from "./cards";
import { ClassActions } from "./classActions";
import { desk } from "./desk";
import { courseIcon } from "./icon";
import { CourseModel } from "./model";
import { joinNbgrader, openAssignmentList } from "./nbgrader";
import { CoursePanel } from "./panel";
import { Saver } from "./saving";

const MAX_WAIT_MS = 15_000;

async function activate(
  app: JupyterFrontEnd,
  notebooks: INotebookTracker,
  documents: IDocumentManager,
  browser: IDefaultFileBrowser | null,
  tree: JupyterFrontEnd.ITreeResolver | null,
): Promise<void> {
  const isStarted = Promise.all([app.restored, browser && addressOpened(app, tree)]);
  const model = new CourseModel(notebooks, () => browser?.model.path ?? "");
  const actions = new Actions(app, documents, model);
  const saver = new Saver(app, documents);
  const classActions = new ClassActions(documents, model, actions, saver);
  const panel = new CoursePanel({ model, actions, classActions });
  if (desk) {
    saver.serveOtherTabs();
    joinNbgrader(app, desk, saver);
    const showPanel = () => app.shell.activateById(panel.id);
    notebooks.widgetAdded.connect((_, notebook) => classActions.handleLinks(notebook, showPanel));
  }
  markOutdatedCards(model);
  browser?.model.pathChanged.connect(() => void model.refresh());
  notebooks.widgetAdded.connect((_, notebook) => handleButtons(notebook, actions));
  const show = () => {
    Object.assign(panel.title, { icon: courseIcon, caption: model.say("title") });
    if (!panel.parent && (model.course?.lessons.length || model.course?.term)) {
      document.body.classList.add("statelab-has-panel");
      app.shell.add(panel, "left", { rank: 0 });
    }
  };
  await Promise.all([isStarted, model.refresh()]);
  model.changed.connect(show);
  show();
  if (panel.parent && model.folder === "") app.shell.activateById(panel.id);
  if (desk && !desk.hasClass) openAssignmentList(app);
}

/** JupyterLab opens the address's file late, and in front of any lesson that was opened before. */
async function addressOpened(
  app: JupyterFrontEnd,
  tree: JupyterFrontEnd.ITreeResolver | null,
): Promise<void> {
  const opened = new Promise((resolve) => {
    app.commands.commandExecuted.connect((_, { id, result }) => {
      if (id === "filebrowser:open-path") result.then(resolve, resolve);
    });
    setTimeout(resolve, MAX_WAIT_MS);
  });
  if ((await tree?.paths)?.file) await opened;
}

/** Cards and hints have buttons that stay hidden without this extension. */
function handleButtons(notebook: NotebookPanel, actions: Actions): void {
  notebook.content.node.addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLButtonElement)) return;
    const index = notebook.content.widgets.findIndex(({ node }) => node.contains(target));
    const cell = notebook.content.widgets[index];
    if (target.matches(".statelab-model-answer")) {
      void actions.showAnswerAt(notebook, index, target.matches(".statelab-stuck"));
    } else if (target.matches(".statelab-catch-up") && cell instanceof CodeCell) {
      void actions.runUpTo(notebook, cell);
    }
  });
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: "statelab:panel",
  description: "Shows a learner's progress in the statelab course, and picks it up again.",
  autoStart: true,
  requires: [INotebookTracker, IDocumentManager],
  optional: [IDefaultFileBrowser, JupyterFrontEnd.ITreeResolver],
  // Not awaited: JupyterLab restores its layout only once every plugin is active.
  activate: (...given: Parameters<typeof activate>) => void activate(...given),
};

export default plugin;
