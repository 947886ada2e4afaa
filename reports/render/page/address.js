// The page's state lives in the address, after the "#". That is what makes links, reloading, Back
// and Forward work.

// At most one of these is set. Its value is the id of what the detail pane shows.
export const SELECTIONS = ["defect", "finding", "warning", "cell", "scenario"];

export const currentState = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

// A change to an empty value removes that part.
export function addressWith(changes) {
  const parts = Object.entries({ ...currentState(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(parts)}`;
}

export function navigate(changes, { replacesHistory = false } = {}) {
  if (replacesHistory) location.replace(addressWith(changes));
  else location.assign(addressWith(changes));
}

// `open` is the id of the finding that was last unfolded inside the selection.
export const NO_SELECTION = Object.fromEntries([...SELECTIONS, "open"].map((name) => [name, ""]));
export const selecting = (type, id) => ({ ...NO_SELECTION, [type]: id });

export function selectionOf(state) {
  const type = SELECTIONS.find((each) => state[each]);
  return type && { type, id: state[type] };
}
