// All that depends on nbgrader's own front end: its commands, and Assignment List's markup.
import type { JupyterFrontEnd } from "@jupyterlab/application";

import type { Desk } from "./desk";
import { showText } from "./dialogs";
import type { Saver } from "./saving";

export function joinNbgrader(app: JupyterFrontEnd, desk: Desk, saver: Saver): void {
  saveBeforeButtons(desk, saver);
  if (desk.formgrader) {
    // nbgrader's menu has a place for this command.
    app.commands.addCommand("nbgrader:open-formgrader", {
      label: desk.wording.formgrader,
      execute: () => void window.open(`${desk.formgrader}lab?formgrader=true`, "_blank", "noopener"),
    });
  }
}

export function openAssignmentList(app: JupyterFrontEnd): void {
  const isEmpty = [...app.shell.widgets("main")].every(({ id }) => id.startsWith("launcher"));
  if (isEmpty) void app.commands.execute("nbgrader:open-assignment-list");
}

/** Submit and Validate have no hook, so a click on them is held until the lesson is saved. */
function saveBeforeButtons(desk: Desk, saver: Saver): void {
  const hold = (event: MouseEvent) => {
    const button = event.target;
    if (!(button instanceof HTMLButtonElement) || button.dataset.isSaved) return;
    const row = button.closest("#fetched_assignments_list > .list_item");
    const folder = row?.querySelector(".assignment-notebooks-link")?.textContent;
    if (!folder) return;
    event.stopPropagation();
    button.disabled = true;
    saver
      .save(folder)
      .finally(() => (button.disabled = false))
      .then(() => {
        button.dataset.isSaved = "yes";
        button.click();
        delete button.dataset.isSaved;
      })
      .catch((error: Error) => showText(folder, error.message, desk.wording.close ?? ""));
  };
  document.addEventListener("click", hold, true);
}
