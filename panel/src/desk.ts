// What a classroom's server says of itself in the page. Outside a classroom there is none.
import { PageConfig } from "@jupyterlab/coreutils";

export interface Desk {
  /** These two addresses are given to instructors only. */
  formgrader: string | null;
  classPage: string | null;
  /** False on a cluster, which has only nbgrader's Assignment List. */
  hasClass: boolean;
  language: string;
  wording: Record<string, string>;
}

export const desk = JSON.parse(PageConfig.getOption("statelabDesk") || "null") as Desk | null;

export function fill(text: string, values: Record<string, string | number> = {}): string {
  return text.replace(/\{(\w+)\}/g, (_, key: string) => String(values[key]));
}

/** In the browser's time zone, which it names. */
export function localTime(iso: string): string {
  return new Date(iso).toLocaleString(desk?.language, {
    weekday: "short",
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
    timeZoneName: "short",
  });
}
