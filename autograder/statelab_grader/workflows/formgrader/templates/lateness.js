/**
 * @typedef {object} RowView A Backbone view that draws one row of a list in Formgrader.
 * @property {() => void} render
 * @property {{ get(name: "lateness"): string | undefined }} model
 * @property {JQuery} $score
 */

for (const name of [
  "SubmissionUI",
  "SubmittedNotebookUI",
  "StudentUI",
  "StudentSubmissionUI",
  "StudentSubmittedNotebookUI",
]) {
  /** @type {RowView | undefined} */
  const view = Reflect.get(window, name)?.prototype; // each page defines only its own
  if (view) {
    const render = view.render;
    view.render = function () {
      render.call(this);
      const lateness = this.model.get("lateness");
      if (lateness) {
        const label = $("<span>", { class: "label label-danger late", text: lateness });
        this.$score.append("<br>", label);
      }
    };
  }
}
