/** Gives a function that returns the next whole number below its argument. */
export function generator(state) {
  return (below) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % below;
  };
}
