// The requests of `statelab/lab/handlers.py`. The server decides every state, and words it.
import { URLExt } from "@jupyterlab/coreutils";
import { ServerConnection } from "@jupyterlab/services";

export interface Exercise {
  id: string;
  checks: { id: string; state: string }[];
  title: string;
  state: string;
  mark: string;
  label: string;
  points: string;
  isGraded: boolean;
  hasPoints: boolean;
  isDone: boolean;
  offersAnswer: boolean;
}

export interface Lesson {
  file: string;
  title: string;
  problem: string;
  isOutdated: boolean;
  totals: { right: number; exercises: number; earned: number; points: number };
  exercises: Exercise[];
  assignment?: Assignment;
}

/** A lesson's part in a classroom, from the desk's `class_view.py`. */
export interface Assignment {
  name: string;
  isReleased: boolean;
  isFetched: boolean;
  hasUpdate: boolean;
  /** Null while the class service doesn't answer. */
  standing: Standing | null;
}

/** Times are in ISO form. */
export interface Standing {
  points: string;
  due: string | null;
  deadline: string | null;
  isLate: boolean;
  penalty: number;
  isExcused: boolean;
  submissions: string[];
  tries: number;
  triesLeft: number;
  returned: { submission: string; state: string; score: string } | null;
}

export interface Term {
  isReachable: boolean;
  isLive: boolean | null;
  total: { percent: string; counted: number; dropped: number } | null;
}

export interface Course {
  term?: Term;
  words: Record<string, string>;
  summary: string;
  lessons: Lesson[];
  /** Those that the learner can practise. */
  topics: { title: string; label: string; isMastered: boolean }[];
  /** `exercise` is false for a lesson that has not begun, which is read from its top. */
  next: { file: string; exercise: string | false } | null;
}

/** `open` has, by file name, the cells of the notebooks whose edits are not saved yet. */
export function fetchCourse(folder: string, open: Record<string, unknown[]>): Promise<Course> {
  return post("course", { folder, open });
}

export function updateCourse(folder: string): Promise<{ told: string[] }> {
  return post("update", { folder });
}

/** The server's own words for why it did nothing. */
export class Refusal extends Error {}

export function askClass<Reply>(action: string, body: object): Promise<Reply> {
  return post(`class/${action}`, body);
}

/** The new notebook, by its path from the folder. */
export function makeProblem(folder: string): Promise<{ file: string }> {
  return post("practice", { folder });
}

async function post<Reply>(name: string, body: object): Promise<Reply> {
  const settings = ServerConnection.makeSettings();
  const url = URLExt.join(settings.baseUrl, "statelab", name);
  const request = { method: "POST", body: JSON.stringify(body) };
  const response = await ServerConnection.makeRequest(url, request, settings);
  if (!response.ok) throw await ServerConnection.ResponseError.create(response);
  const reply = (await response.json()) as Reply & { error?: string };
  if (reply.error) throw new Refusal(reply.error);
  return reply;
}
