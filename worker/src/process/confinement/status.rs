//! Whether a layer is in force.

/// The outcome of applying a layer, in words that `doctor` shows.
pub enum Status {
    /// What the layer enforces.
    Active(String),
    /// Why this system lacks it.
    Missing(String),
}
