// Clean-up after objects that the program has dropped.

export type Finalizers<Held> = Pick<FinalizationRegistry<Held>, "register" | "unregister">;

/** A `FinalizationRegistry`, or in a runtime that has none, one that never calls `cleanUp`. */
export function finalizers<Held>(cleanUp: (held: Held) => void): Finalizers<Held> {
  if (typeof FinalizationRegistry === "function") return new FinalizationRegistry(cleanUp);
  const tokens = new WeakSet<WeakKey>();
  return {
    register: (_target, _held, token) => void (token && tokens.add(token)),
    unregister: (token) => tokens.delete(token),
  };
}
