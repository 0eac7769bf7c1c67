// Each of Formgrader's lists draws a row with one of these Backbone views.
[
  "SubmissionUI",
  "SubmittedNotebookUI",
  "StudentUI",
  "StudentSubmissionUI",
  "StudentSubmittedNotebookUI",
]
  .map((name) => window[name]?.prototype)
  .filter(Boolean)
  .forEach((view) => {
    const render = view.render;
    view.render = function () {
      render.call(this);
      const lateness = this.model.get("lateness");
      if (lateness) {
        this.$score.append("<br>", $("<span>", { class: "label label-danger late", text: lateness }));
      }
    };
  });
