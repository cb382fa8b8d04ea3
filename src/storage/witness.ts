import type { Frame, Tenant } from "./pool.ts";

/**
 * The frames that some entries were read from. While none has changed or left memory, the entries are as they
 * were, whatever else has been written or undone. It lets a result be reused with no work on the writing side.
 */
export class Witness {
  private readonly frames: Frame[] = [];
  private readonly revisions: number[] = [];

  add(frame: Frame): void {
    if (frame === this.frames.at(-1) && frame.revision === this.revisions.at(-1)) return;
    this.frames.push(frame);
    this.revisions.push(frame.revision);
  }

  holdsFor(tenant: Tenant): boolean {
    const { frames, revisions } = this;
    for (let index = 0; index < frames.length; index++)
      if (frames[index].revision !== revisions[index] || frames[index].tenant !== tenant) return false;
    return true;
  }
}
