//! Plans, applies and undos.
