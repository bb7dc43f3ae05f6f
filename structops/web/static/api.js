// Calls to api.py. They go one at a time, so an edit is always made before whatever was asked for after it.

import { byId, notice } from "./dom.js";

/** Work that is over sooner than this shows no progress. */
const QUIET_MS = 500;
const POLL_MS = 200;

/** @type {Partial<Record<keyof Results, string>>} */
const DOING = {
  open: "Opening",
  search: "Searching",
  compare: "Comparing",
  changes: "Comparing",
  sizes: "Measuring",
  absent: "Finding the properties that this could have",
  save: "Saving",
  save_as: "Saving",
  save_as_mod: "Saving",
  salvage: "Salvaging",
};

export class Cancelled extends Error {}

export class Refusal extends Error {
  /** @param {{error: string, brief?: string, needs?: string}} answer */
  constructor(answer) {
    super(answer.error);
    /** The same without the file and the path, for beside a field. */
    this.brief = answer.brief ?? answer.error;
    /** An option that has to be given, or "reapply". */
    this.needs = answer.needs;
  }
}

/** The files that have edits, as of the last answer. */
export const server = { unsaved: /** @type {string[]} */ ([]) };

/** @type {Promise<unknown>} */
let last = Promise.resolve();

/**
 * @template {keyof Results} K
 * @param {K} name
 * @param {object} given
 * @returns {Promise<Results[K]>}
 */
export function call(name, given = {}) {
  const result = last.then(() => send(name, given));
  last = result.catch(() => {});
  return result;
}

/** @param {keyof Results} name @param {object} given */
async function send(name, given) {
  const job = crypto.randomUUID();
  const stopWatching = watch(job, DOING[name] ?? "Working");
  const answer = await fetch(`api/${name}?job=${job}`, { method: "POST", body: JSON.stringify(given) })
    .then((response) => response.json())
    .catch(() => ({ error: "The editor has stopped. Run `structops ui` again, and open the link that it prints." }))
    .finally(stopWatching);
  if (answer.cancelled) throw new Cancelled("Cancelled.");
  server.unsaved = answer.unsaved ?? server.unsaved;
  for (const note of answer.notes ?? []) notice(note);
  if ("error" in answer) throw new Refusal(answer);
  return answer.result;
}

/** Shows a job's progress until the function that it returns is called. @param {string} job @param {string} doing */
function watch(job, doing) {
  const box = /** @type {HTMLDialogElement} */ (document.getElementById("busy"));
  const [bar, cancel, started] = [byId("busy-bar"), byId("busy-cancel"), performance.now()];
  let isOver = false;
  /** @param {{done: number, total: number, cancellable: boolean} | null} progress */
  function show(progress) {
    if (isOver) return;
    const share = progress?.total ? progress.done / progress.total : null;
    const seconds = Math.round((performance.now() - started) / 1000);
    byId("busy-label").textContent = `${doing}… ${share === null ? `${seconds} s` : `${Math.floor(share * 100)}%`}`;
    if (share === null) bar.removeAttribute("value");
    else bar.setAttribute("value", String(share));
    cancel.disabled = progress?.cancellable === false;
    if (!box.open) box.showModal();
    timer = setTimeout(poll, POLL_MS);
  }
  const poll = () =>
    fetch(`jobs/${job}`).then(
      async (response) => show(await response.json()),
      () => {},
    );
  let timer = setTimeout(() => show(null), QUIET_MS);
  cancel.onclick = box.oncancel = (event) => {
    event.preventDefault();
    fetch(`jobs/${job}`, { method: "DELETE" });
  };
  return () => {
    isOver = true;
    clearTimeout(timer);
    box.close();
  };
}
