// The functions that Rust supplies at boot. The snapshot is made without them.

/** @type {Natives} */
export let natives;

/** @param {Natives} supplied */
export function setNatives(supplied) {
  natives = supplied;
}
