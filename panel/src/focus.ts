// Keeps the keyboard's place when a button of the panel goes away, as Update does after its work.

/** The focus then goes to the first button of the same lesson, or else of the panel. */
export function keepFocusIn(panel: HTMLElement): void {
  let held: { control: Element; lesson: Element | null } | null = null;
  document.addEventListener("focusin", ({ target }) => {
    // A dialog hands the focus back to where it was.
    if (!(target instanceof Element) || target.closest(".jp-Dialog")) return;
    const lesson = target.closest(".statelab-lesson");
    held = panel.contains(target) ? { control: target, lesson } : null;
  });
  const observer = new MutationObserver(() => {
    if (!held || held.control.isConnected || document.activeElement !== document.body) return;
    const part = held.lesson?.isConnected ? held.lesson : panel;
    part.querySelector("button")?.focus({ preventScroll: true });
  });
  observer.observe(panel, { childList: true, subtree: true });
  observer.observe(document.body, { childList: true }); // where dialogs come and go
}
