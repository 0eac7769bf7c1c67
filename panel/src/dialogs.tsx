// The panel's dialogs. Whatever they show stays text.
import { Dialog, showDialog } from "@jupyterlab/apputils";
import { Widget } from "@lumino/widgets";
import React from "react";

import { Prose } from "./prose";

export async function showText(title: string, text: string, close: string): Promise<void> {
  const body = <div className="statelab-told">{text}</div>;
  await showDialog({ title, body, buttons: [Dialog.okButton({ label: close })] });
}

/** Each warning is a paragraph, with any list under it. Enter chooses to cancel. */
export async function confirm(
  title: string,
  warnings: string[][],
  labels: { yes: string; no: string },
): Promise<boolean> {
  const body = (
    <div className="statelab-warnings">
      {warnings.map(([text = "", ...items]) => (
        <div key={text}>
          <p>{text}</p>
          {items.length > 0 && (
            <ul>
              {items.map((item) => (
                <li key={item}>
                  <Prose text={item} />
                </li>
              ))}
            </ul>
          )}
        </div>
      ))}
    </div>
  );
  const buttons = [
    Dialog.cancelButton({ label: labels.no }),
    Dialog.okButton({ label: labels.yes }),
  ];
  return (await showDialog({ title, body, buttons, defaultButton: 0 })).button.accept;
}

/** What was typed in a password field for each label, or null if the dialog was cancelled. */
export async function askPasswords(
  title: string,
  labels: string[],
  cancel: string,
): Promise<string[] | null> {
  const body = new Widget();
  body.addClass("statelab-fields");
  const inputs = labels.map((text, number) => {
    const input = Object.assign(document.createElement("input"), { type: "password" });
    input.autocomplete = number === 0 ? "current-password" : "new-password";
    body.node.appendChild(document.createElement("label")).append(text, input);
    return input;
  });
  const buttons = [Dialog.cancelButton({ label: cancel }), Dialog.okButton({ label: title })];
  const { button } = await showDialog({ title, body, buttons, focusNodeSelector: "input" });
  return button.accept ? inputs.map(({ value }) => value) : null;
}
