//! What each operation does: whether it reads, writes or destroys, how it is paged, and how it is undone.
