import React from "react";

/** Backticks mark code. All of it stays text. */
export function Prose({ text }: { text: string }): JSX.Element {
  const parts = text.split("`");
  if (parts.length % 2 === 0) return <span>{text}</span>;
  return <span>{parts.map((part, n) => (n % 2 ? <code key={n}>{part}</code> : part))}</span>;
}
