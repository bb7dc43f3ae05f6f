// What api.py answers.

/** The result of each call. */
interface Results {
  start: { folder: string; isWhole: boolean; start: string; isFile: boolean; shell: string };
  listing: { entries: Entry[]; more: number };
  options: { engine: string; encoding: string; usmap: string; mappings: string[] };
  set_options: null;
  open: Status;
  tree: (Row | Pager)[];
  place: Place;
  info: { facts: [string, string][]; problems: { path: string; size: number; reason: string }[]; count: number };
  search: { matches: Match[]; isCut: boolean; notes: string[] };
  grid: { columns: string[]; rows: GridRow[]; start: number; size: number; count: number; total: number };
  container: string | null;
  csv: string;
  sizes: Tile;
  compare: Changes;
  control: Control;
  absent: [name: string, type: string][];
  edit: Status;
  undo: Status;
  changes: Changes & { isStale: boolean };
  discard: null;
  reapply: null;
  preview_reapply: { overwritten: Changes; leftOut: Changes; count: number };
  save: Saved;
  save_as: Saved;
  save_as_mod: Saved;
  backups: { name: string; size: number; time: number }[];
  restore: string[];
  preview_replace: Replacement;
  replace_in_folder: Replacement;
  salvage: Salvaged;
}

interface Entry {
  name: string;
  label: string;
  kind: "file" | "folder" | "container" | "game";
  size?: number;
}

interface Status {
  name: string;
  description: string;
  isSave: boolean;
  isReadOnly: boolean;
  mod: string | null;
  edits: number;
  canRedo: boolean;
  revision: string;
  command: string;
  // From `open`.
  isStale?: boolean;
  notes?: string[];
  main?: string | null;
  // From `edit` and `undo`.
  path?: string;
  hasMoved?: boolean;
}

interface Cell {
  path: string;
  text: string;
  control: string | null;
  style: string;
  colour?: string;
}

interface Row extends Cell {
  name: string;
  type: string;
  depth: number;
  opens: boolean;
  edited: boolean;
}

interface Pager {
  pager: string;
  depth: number;
  start: number;
  size: number;
  count: number;
}

interface Place extends Cell {
  crumbs: { name: string; path: string; position: number }[];
  type: string;
  fullType: string;
  count: number | null;
  /** What a new member is called. */
  adds: string | null;
  isContainer: boolean;
  holder: Holder | null;
  hex: Hex | null;
}

interface Holder {
  path: string;
  adds: string;
  position: number;
  key: { path: string; text: string } | null;
}

interface Hex {
  reason: string;
  size: number;
  start: number;
  page: number;
  data: string;
}

interface Field {
  text?: string;
  name?: string;
  min?: string;
  max?: string;
}

interface Control extends Field {
  control: string;
  entries?: string[];
  fields?: Field[];
  colour?: string | false;
  gamma?: number;
}

interface Match {
  path: string;
  label: string;
  text: string;
  offsets: number[];
}

interface GridRow {
  position: number;
  path: string;
  cells: Record<string, Cell>;
}

interface Tile {
  name: string;
  path: string | null;
  size: number;
  parts: Tile[];
}

interface Changes {
  changes: { op: "add" | "remove" | "change"; label: string; old: string | null; new: string | null }[];
  count: number;
}

interface Saved {
  name: string;
  written: string[];
  backups: string[];
}

interface Replacement {
  lines: { file: string; outcome: "changed" | "kept" | "left" | "text"; label: string; count: number }[];
  renamed?: [string, string][];
  notRenamed?: string[];
  skipped?: string[];
  backups?: string[];
  command?: string;
}

interface Salvaged {
  groups: [title: string, lines: string[]][];
  kept: string;
  name: string;
}
