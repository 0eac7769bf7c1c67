// The timeline as an anywidget.
import { el } from "./dom.js";
import { mountTimeline } from "./viewer.js";
import { setWording } from "./words.js";

function render({ model, el: host, signal }) {
  setWording(model.get("_words"));
  let timeline;
  const report = (step) => {
    model.set("step", step);
    model.save_changes();
  };
  const mount = () => {
    timeline?.dispose();
    timeline = mountTimeline(host, JSON.parse(model.get("_data")), model.get("step"), report);
  };
  mount();
  // The still that follows is for a reader who has no widget. This rule goes when the widget does.
  host.append(el("style", "", `.statelab-saved-${model.get("_token")} { display: none }`));
  model.on("change:_data", mount);
  model.on("change:step", () => timeline.show(model.get("step")));
  signal.addEventListener("abort", () => timeline.dispose());
}

export default { render };
