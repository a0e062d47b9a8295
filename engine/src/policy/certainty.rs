//! How sure it is that a condition holds.

/// A server might read `/products/a;v=1` as product `a`, so a rule about `a` possibly applies to it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Certainty {
    No,
    Possibly,
    Certainly,
}

impl Certainty {
    pub fn of(certainly: bool, possibly: bool) -> Self {
        match (certainly, possibly) {
            (true, _) => Self::Certainly,
            (false, true) => Self::Possibly,
            (false, false) => Self::No,
        }
    }

    /// How sure the opposite is, if `negated`. What possibly holds also possibly doesn't.
    pub fn negated_if(self, negated: bool) -> Self {
        match self {
            Self::No if negated => Self::Certainly,
            Self::Certainly if negated => Self::No,
            unchanged => unchanged,
        }
    }
}
