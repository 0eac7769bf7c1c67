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

// Formgrader writes "None" for each part of a name that a student doesn't have.
for (const [name, cell, id] of [
  ["SubmissionUI", "$student_name", "student"],
  ["StudentUI", "$name", "id"],
]) {
  const view = Reflect.get(window, name)?.prototype;
  if (view) {
    const render = view.render;
    view.render = function () {
      render.call(this);
      const parts = [this.model.get("last_name"), this.model.get("first_name")].filter(Boolean);
      const shown = parts.join(", ") || this.model.get(id);
      const link = this[cell].attr("data-order", shown).find("a");
      (link.length ? link : this[cell]).text(shown);
      if (this.model.get("email") === null) this.$email?.text("");
    };
  }
}
