/**
 * Lets callers share costly work. Each gets the result of a run that began after it asked, so never a stale one,
 * and all who ask during one run share the next.
 */
export function batched<Given extends unknown[], Result>(
  work: (...given: Given) => Promise<Result>,
): (...given: Given) => Promise<Result> {
  let current: Promise<unknown> = Promise.resolve();
  let next: Promise<Result> | undefined;
  return (...given) => {
    const begin = (): Promise<Result> => {
      const run = work(...given);
      [current, next] = [run, undefined];
      return run;
    };
    next ??= current.then(begin, begin);
    return next;
  };
}
