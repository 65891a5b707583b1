// Promises for callers who may not await them.

export interface Deferred {
  promise: Promise<void>;
  resolve: (outcome?: Promise<void>) => void;
  reject: (error: unknown) => void;
}

export function deferred(): Deferred {
  const parts: Partial<Deferred> = {};
  parts.promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject }));
  return parts as Deferred;
}

/** `await`, `catch` and `Promise.all` all call the `then` of a subclass. */
class Watched extends Promise<void> {
  isAwaited = false;

  static override get [Symbol.species]() {
    return Promise;
  }

  override then<Result = void, Fallback = never>(
    onResult?: ((value: void) => Result | PromiseLike<Result>) | null,
    onError?: ((error: unknown) => Fallback | PromiseLike<Fallback>) | null,
  ): Promise<Result | Fallback> {
    this.isAwaited = true;
    return super.then(onResult, onError);
  }
}

/**
 * Settles as `work` does, but never as an unhandled rejection, which would end Node's process.
 * After a rejection, `onError` learns whether anybody has awaited it.
 */
export function watch(
  work: Promise<void>,
  onError: (error: unknown, isAwaited: boolean) => void,
): Promise<void> {
  const watched = new Watched((resolve, reject) => void work.then(resolve, reject));
  void Promise.prototype.then.call(watched, undefined, (error: unknown) => {
    const report = () => onError(error, watched.isAwaited);
    // An `await` calls `then` only some microtasks later.
    if (watched.isAwaited) report();
    else setTimeout(report);
  });
  return watched;
}
