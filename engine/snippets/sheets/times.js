// The times that options give. Those in cells are the reader's job.

import { inputError, quoted } from "./faults.js";

const DAY_MS = 86_400_000;
const TIME_PATTERN = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:\d\d)?)?$/;

/** @param {string} name */
export function isTimeZone(name) {
  try {
    return /^[A-Z]/i.test(name) && Boolean(new Intl.DateTimeFormat("en", { timeZone: name }));
  } catch {
    return false;
  }
}

/**
 * What the zone's clocks show at an instant, counted as if that were UTC.
 * @param {number} instant
 * @param {string} timeZone
 */
export function clockAt(instant, timeZone) {
  const named = new Date(instant).toLocaleString("en", { timeZone, timeZoneName: "longOffset" });
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(named) ?? [];
  return instant + (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}

/**
 * The instant of `from` or `to`, in ISO 8601. In `to`, a day with no time stands for its end.
 * @param {"from" | "to"} option
 * @param {string} text
 * @param {string | undefined} timeZone
 */
export function instantOf(option, text, timeZone) {
  const subject = `\`${option}: ${quoted(text)}\``;
  const [, day, time, offset] = TIME_PATTERN.exec(text) ?? [];
  let clock = Date.parse(`${day}T${time ?? "00:00"}Z`);
  // V8 takes 30 February for a day in March.
  if (Number.isNaN(clock) || !new Date(clock).toISOString().startsWith(day)) {
    throw inputError(`${subject} is no time. Write it as 2027-11-26, or as 2027-11-26T09:00.`);
  }
  if (offset !== undefined) return new Date(`${day}T${time}${offset}`).toISOString();
  if (timeZone === undefined) {
    throw inputError(`${subject} has no time zone. Pass the shop's zone, such as \`timeZone: "Europe/Berlin"\`.`);
  }
  if (option === "to" && time === undefined) clock += DAY_MS;

  // Around a change of the clocks, either the offset of the day before or that of the day after applies.
  const candidates = [clock - DAY_MS, clock + DAY_MS].map((near) => clock - (clockAt(near, timeZone) - near));
  const instants = [...new Set(candidates)].filter((instant) => clockAt(instant, timeZone) === clock);
  if (time !== undefined && instants.length !== 1) {
    const what = instants.length === 0 ? "doesn't occur" : "occurs twice";
    throw inputError(`${subject} ${what} in ${timeZone}, where the clocks change then. Add its offset, such as +01:00.`);
  }
  return new Date(instants[0] ?? candidates[0]).toISOString();
}

/**
 * The instants of the options `from` and `to`.
 * @param {{from?: string, to?: string, timeZone?: string}} options
 */
export function periodOf({ from, to, timeZone }) {
  const period = { from: from && instantOf("from", from, timeZone), to: to && instantOf("to", to, timeZone) };
  if (period.from && period.to && period.to <= period.from) throw inputError("`to` must be later than `from`.");
  return period;
}

/** @type {Map<string, string>} Most rows share their ends, and time zones are slow. */
const shownEnds = new Map();

/**
 * An end as a person would type it: the last day if it falls at midnight, and else the time on the zone's clocks.
 * @param {string} instant In ISO 8601.
 * @param {string} timeZone
 */
export function shownEnd(instant, timeZone) {
  const known = shownEnds.get(`${instant} ${timeZone}`);
  if (known !== undefined) return known;
  const clock = clockAt(Date.parse(instant), timeZone);
  const lastDay = new Date(clock - 1).toISOString().slice(0, 10);
  const time = new Date(clock).toISOString().replace("T", " ").replace(/(\.000)?Z$/, "");
  /** @param {string} text */
  const meansIt = (text) => {
    try {
      return instantOf("to", text, timeZone) === instant;
    } catch {
      // The clocks show that time twice.
      return false;
    }
  };
  const shown = [lastDay, time].find(meansIt) ?? instant;
  shownEnds.set(`${instant} ${timeZone}`, shown);
  return shown;
}
