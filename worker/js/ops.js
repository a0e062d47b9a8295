// The functions of worker/src/runtime/ops.rs. The snapshot is made without them: they are filled in at boot.

export const ops = /** @type {Ops} */ ({});
