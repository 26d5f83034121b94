/** Questions to Python, whose answers may be slow, or may never come. */

import type { Model } from "./contract";

export const WAITING = "Waiting for Python. This needs a running kernel that is not busy.";
export const NO_KERNEL = "This needs a running Python kernel, and there is none here.";
const PATIENCE_MS = 2000;

export interface Reply {
  id?: string;
  answer?: unknown;
  error?: string;
}

export class Kernel {
  private readonly waiting = new Map<string, (reply: Reply) => void>();
  /** Every view of a widget hears every reply, so each view marks its own questions. */
  private readonly mark = Math.random().toString(36);
  private asked = 0;

  constructor(private readonly model: Model) {}

  ask<T>(question: string, about: object, onSlow: () => void): Promise<T> {
    const id = `${this.mark}/${this.asked++}`;
    return new Promise((resolve, reject) => {
      try {
        this.model.send({ id, question, about });
      } catch {
        return reject(new Error(NO_KERNEL));
      }
      const timer = setTimeout(onSlow, PATIENCE_MS);
      this.waiting.set(id, ({ answer, error }) => {
        clearTimeout(timer);
        this.waiting.delete(id);
        if (error) reject(new Error(error));
        else resolve(answer as T);
      });
    });
  }

  hear(reply: Reply): void {
    this.waiting.get(reply.id ?? "")?.(reply);
  }
}
