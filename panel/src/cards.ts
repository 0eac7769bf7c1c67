// Mark each saved card that no longer says how its check stands.
import { CodeCell } from "@jupyterlab/cells";
import { NotebookActions } from "@jupyterlab/notebook";

import { cellName } from "./cells";
import type { CourseModel } from "./model";

/** The style sheet compares the cell's state with its card's. */
export function markOutdatedCards(model: CourseModel): void {
  NotebookActions.executionScheduled.connect((_, { cell }) => {
    delete cell.node.dataset.statelabState;
  });
  model.changed.connect(() => {
    for (const notebook of model.openNotebooks()) {
      const exercises = model.lesson(model.fileOf(notebook))?.exercises ?? [];
      const checks = exercises.flatMap((exercise) => exercise.checks);
      const states = new Map(checks.map(({ id, state }) => [`${id}-check`, state]));
      notebook.node.style.setProperty("--statelab-outdated", JSON.stringify(model.say("old_card")));
      for (const cell of notebook.content.widgets) {
        const state = states.get(cellName(cell.model));
        if (state && cell instanceof CodeCell && cell.model.executionState !== "running") {
          cell.node.dataset.statelabState = state;
        }
      }
    }
  });
}
