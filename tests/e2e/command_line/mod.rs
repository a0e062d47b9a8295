//! The commands plan, show, apply, undo and call, and the guides that use them.
