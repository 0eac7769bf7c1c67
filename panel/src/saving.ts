// The server reads a lesson from the disk, so its open files are saved first, in every browser tab.
import type { JupyterFrontEnd } from "@jupyterlab/application";
import { PageConfig } from "@jupyterlab/coreutils";
import type { IDocumentManager } from "@jupyterlab/docmanager";
import type { DocumentRegistry } from "@jupyterlab/docregistry";

import { desk, fill } from "./desk";
import { Refusal } from "./server";

const ROLL_CALL_MS = 400;
const SAVE_MS = 30_000;

type Message =
  | { kind: "save"; folder: string; request: number }
  | { kind: "reload"; folder: string }
  // A tab first says that it is there, with null, and then what it could not save.
  | { kind: "reply"; request: number; tab: number; unsaved: string[] | null };

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

export class Saver {
  private readonly tab = Math.random();
  private readonly channel = new BroadcastChannel(`statelab:${PageConfig.getBaseUrl()}`);
  private readonly replies = new Map<number, Map<number, string[] | null>>();

  constructor(
    private readonly app: JupyterFrontEnd,
    private readonly documents: IDocumentManager,
  ) {}

  serveOtherTabs(): void {
    this.channel.onmessage = async ({ data }: MessageEvent<Message>) => {
      if (data.kind === "reply") {
        this.replies.get(data.request)?.set(data.tab, data.unsaved);
      } else if (data.kind === "reload") {
        await this.reloadHere(data.folder);
      } else {
        const reply = { kind: "reply", request: data.request, tab: this.tab } as const;
        this.post({ ...reply, unsaved: null });
        this.post({ ...reply, unsaved: await this.saveHere(data.folder) });
      }
    };
  }

  /** It throws a refusal that names the files, unless all are saved. */
  async save(folder: string): Promise<void> {
    const unsaved = await Promise.all([this.saveHere(folder), this.saveElsewhere(folder)]);
    const files = unsaved.flat().join(", ");
    if (files) throw new Refusal(fill(desk?.wording.unsaved ?? "", { files }));
  }

  /** After the server has changed the files. */
  async reload(folder: string): Promise<void> {
    this.post({ kind: "reload", folder });
    await this.reloadHere(folder);
  }

  private async saveHere(folder: string): Promise<string[]> {
    const unsaved: string[] = [];
    for (const context of this.contexts(folder)) {
      if (context.model.dirty) await context.save().catch(() => unsaved.push(context.path));
    }
    return unsaved;
  }

  private async saveElsewhere(folder: string): Promise<string[]> {
    const [request, tabs] = [Math.random(), new Map<number, string[] | null>()];
    this.replies.set(request, tabs);
    this.post({ kind: "save", folder, request });
    await pause(ROLL_CALL_MS);
    const deadline = Date.now() + SAVE_MS;
    while ([...tabs.values()].includes(null) && Date.now() < deadline) await pause(50);
    this.replies.delete(request);
    return [...tabs.values()].flatMap((unsaved) => unsaved ?? [folder]);
  }

  /** What was typed meanwhile stays, and JupyterLab asks about it at the next save. */
  private async reloadHere(folder: string): Promise<void> {
    for (const context of this.contexts(folder)) if (!context.model.dirty) await context.revert();
  }

  private contexts(folder: string): Set<DocumentRegistry.Context> {
    const widgets = [...this.app.shell.widgets("main")];
    const contexts = widgets.flatMap((widget) => this.documents.contextForWidget(widget) ?? []);
    return new Set(contexts.filter(({ path }) => path.startsWith(`${folder}/`)));
  }

  private post(message: Message): void {
    this.channel.postMessage(message);
  }
}
