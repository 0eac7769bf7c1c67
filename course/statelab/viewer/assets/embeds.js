// Turns each embedded table of a page into a timeline, when the reader comes near it.
import { mountTimeline } from "./viewer.js";
import { setWording } from "./words.js";

function awaken(embed) {
  const data = JSON.parse(embed.querySelector("script").textContent);
  const host = document.createElement("div");
  mountTimeline(host, data, Number(embed.dataset.step));
  // Only now, so that the table stays if the drawing fails.
  embed.querySelector(".statelab-still").replaceWith(host);
}

setWording(JSON.parse(document.getElementById("statelab-words").textContent));
for (const embed of document.querySelectorAll(".statelab-embed")) {
  const near = new IntersectionObserver(
    (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      near.disconnect();
      awaken(embed);
    },
    { rootMargin: "2000px" },
  );
  near.observe(embed);
}
