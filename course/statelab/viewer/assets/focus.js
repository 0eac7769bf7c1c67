// @ts-check
// Keeps the keyboard's place while a timeline is redrawn.

/**
 * What a control has in common with the one that is drawn in its place.
 * @param {Element} control
 */
function purposeOf(control) {
  // Each row of steps has one stop for Tab, which moves with the current step.
  const label = control.matches(".sl-chip")
    ? null
    : (control.getAttribute("aria-label") ?? control.textContent);
  const key = control.closest("[data-key]")?.getAttribute("data-key");
  return JSON.stringify([key, control.parentElement?.className, label]);
}

/**
 * @param {HTMLElement} root
 * @param {string} purpose
 */
function controlsFor(root, purpose) {
  const controls = root.querySelectorAll("button");
  return [...controls].filter((control) => control.tabIndex === 0 && purposeOf(control) === purpose);
}

/**
 * Call it before the redraw, and what it returns after. If the control that had the focus is
 * not drawn again, the timeline itself takes the focus.
 * @param {HTMLElement} root
 */
export function holdFocus(root) {
  const held = document.activeElement;
  if (!held || !root.contains(held)) return () => {};
  const purpose = purposeOf(held);
  const place = controlsFor(root, purpose).findIndex((control) => control === held);
  return () => {
    if (root.contains(document.activeElement)) return;
    const controls = controlsFor(root, purpose);
    (controls[place] ?? controls[0] ?? root).focus({ preventScroll: true });
  };
}
