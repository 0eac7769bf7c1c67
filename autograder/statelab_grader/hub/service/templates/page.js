// The class page. The server draws each part; this keeps them current, and sends the forms.
const { xsrf = "", offline = "" } = document.body.dataset;
const parts = [...document.querySelectorAll("div")].filter((each) => each.dataset.part);
const timeFormat = new Intl.DateTimeFormat("en", {
  weekday: "short",
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
  timeZoneName: "short",
});
/** @type {Map<HTMLElement, string>} */
const drawn = new Map();

/**
 * @param {string} id
 * @param {string} text
 * @param {boolean} hasFailed
 */
function tell(id, text, hasFailed = false) {
  const place = document.getElementById(id);
  if (place && place.textContent !== text) place.textContent = text;
  place?.classList.toggle("failed", hasFailed);
}

/**
 * @param {string} address
 * @param {RequestInit} options
 */
async function request(address, options = {}) {
  const headers = { "X-XSRFToken": xsrf };
  const reply = await fetch(address, { ...options, headers, redirect: "error" }).catch(() => null);
  if (reply?.ok) return reply;
  throw new Error(reply?.status === 400 ? await reply.text() : offline);
}

/** @param {HTMLElement} part */
function showLocalTimes(part) {
  for (const time of part.querySelectorAll("time")) {
    time.textContent = timeFormat.format(new Date(time.dateTime));
  }
  for (const zone of part.querySelectorAll("[data-zone]")) {
    zone.textContent = timeFormat.resolvedOptions().timeZone;
  }
  for (const input of part.querySelectorAll("input")) {
    if (!input.dataset.time) continue;
    const time = new Date(input.dataset.time);
    const local = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
    input.value = local.toISOString().slice(0, 16);
  }
}

/** A part stays as it is while a form in it is being filled in.
 * @param {HTMLElement} part
 */
async function refresh(part) {
  const html = await (await request(`part/${part.dataset.part}${location.search}`)).text();
  if (html === drawn.get(part) || part.querySelector("input:focus, select:focus, [data-edited]")) {
    return;
  }
  drawn.set(part, html);
  const controls = () => [...part.querySelectorAll("a, button, summary")];
  const focused = controls().findIndex((each) => each === document.activeElement);
  const open = [...part.querySelectorAll("details[open]")].map((each) => each.id);
  part.innerHTML = html;
  for (const details of part.querySelectorAll("details")) details.open = open.includes(details.id);
  const control = controls()[focused];
  if (control instanceof HTMLElement) control.focus({ preventScroll: true });
  showLocalTimes(part);
}

/** @param {HTMLElement} part */
async function keepCurrent(part) {
  for (;;) {
    try {
      if (!document.hidden) await refresh(part);
      if (part === parts[0]) tell("trouble", "");
    } catch (error) {
      tell("trouble", error instanceof Error ? error.message : offline);
    }
    await new Promise((resolve) => setTimeout(resolve, Number(part.dataset.seconds) * 1000));
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function send(form, button) {
  const body = new FormData(form, button);
  const time = body.get("time");
  if (time) body.set("time", `${new Date(String(time)).toISOString().slice(0, 16)}+00:00`);
  const reply = await request(form.action, { method: "POST", body });
  const name = /filename="(.+)"/.exec(reply.headers.get("Content-Disposition") ?? "")?.[1];
  if (name) {
    const href = URL.createObjectURL(await reply.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
  }
  tell("told", name ? "" : await reply.text());
  delete form.dataset.edited;
  if ("clear" in form.dataset) form.reset();
  for (const field of form.querySelectorAll("input")) field.blur();
  await Promise.all(parts.map(refresh));
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method === "dialog") return;
  event.preventDefault();
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  send(form, event.submitter).catch((error) => tell("told", error.message, true));
});

document.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLInputElement || target instanceof HTMLSelectElement)) return;
  if ("lesson" in target.dataset) location.search = `${new URLSearchParams({ lesson: target.value })}`;
  else if (target.form) target.form.dataset.edited = "";
});

// Closing the settings gives up what was typed in them.
document.addEventListener(
  "toggle",
  ({ target }) => {
    if (!(target instanceof HTMLDetailsElement) || target.open) return;
    for (const form of target.querySelectorAll("form")) delete form.dataset.edited;
  },
  true,
);

document.addEventListener("click", (event) => {
  const link = event.target;
  if (!(link instanceof HTMLAnchorElement && "example" in link.dataset)) return;
  event.preventDefault();
  document.querySelector("iframe")?.setAttribute("src", link.href);
  document.querySelector("dialog")?.showModal();
});

for (const part of parts) void keepCurrent(part);
