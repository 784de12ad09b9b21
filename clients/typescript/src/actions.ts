// An action's key, from the first click until a definite answer.
import type { KeyStorage, Options } from "./options.js";

type Where = Pick<Options, "storage">;

export interface Operation {
  key: string;
  /** Method and path. To a server, the same key with another of these is another operation. */
  target: string;
  since: number;
  /** Whether any attempt with this key may have run. */
  doubt: boolean;
  /** How many calls of this page are using the key. */
  calls: number;
}

/** Comes ahead of storage, and is all there is where storage is missing, blocked or full. */
const unsettled = new Map<string, Operation>();

/**
 * `localStorage` tells other tabs of the key. `sessionStorage` is this tab's own copy: when another tab gets the answer
 * and retires the key, this one still shows "try again", and that must still be a retry.
 */
function eachStorage<T>(action: string, where: Where, use: (storage: KeyStorage, item: string) => T) {
  return (["sessionStorage", "localStorage"] as const).map((name) => {
    try {
      return use(where.storage ?? globalThis[name], `semel:${action}`);
    } catch {
      return undefined;
    }
  });
}

/** `JSON.parse` takes the null of a missing item as it is. */
const read = (storage: KeyStorage, item: string) => JSON.parse(storage.getItem(item)!) as Operation | null;

export const find = (action: string, where: Where) =>
  unsettled.get(action) ?? eachStorage(action, where, read).find((stored) => stored);

export function keep(action: string, operation: Operation, where: Where) {
  unsettled.set(action, operation);
  // Whoever reads this back cannot know how far the attempts got.
  const text = JSON.stringify({ ...operation, doubt: true, calls: 0 });
  eachStorage(action, where, (storage, item) => storage.setItem(item, text));
}

/** The key of an action that has had no definite answer yet. */
export function pendingKey(action: string, where: Where = {}): string | undefined {
  const operation = find(action, where);
  // This tab is about to offer "try again", so it needs its own copy.
  if (operation) keep(action, operation, where);
  return operation?.key;
}

/** Lets the action start afresh, once you have learnt by other means what became of `key`. */
export function retireKey(action: string, key: string, where: Where = {}): void {
  if (unsettled.get(action)?.key === key) unsettled.delete(action);
  eachStorage(action, where, (storage, item) => read(storage, item)?.key === key && storage.removeItem(item));
}

export function newKey(): string {
  const key = globalThis.crypto?.randomUUID?.();
  if (key) return key;
  // Pages on plain HTTP and Node 18 lack that. In both, a blob's URL ends in a random UUID.
  const url = URL.createObjectURL(new Blob([]));
  URL.revokeObjectURL(url);
  return url.slice(-36);
}
