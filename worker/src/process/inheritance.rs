//! Makes sure that a fork gets all of this process's memory.

#![cfg_attr(target_os = "linux", expect(unsafe_code, reason = "`madvise` takes raw addresses"))]

use std::io;

/// The official V8 marks its heap `MADV_DONTFORK`, which would leave a worker without one. This takes the mark off.
pub fn hand_down_all_memory() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    for line in std::fs::read_to_string("/proc/self/maps")?.lines() {
        let mut addresses = line.split(['-', ' ']).map(|address| usize::from_str_radix(address, 16));
        let (Some(Ok(start)), Some(Ok(end))) = (addresses.next(), addresses.next()) else { continue };
        // SAFETY: the advice changes no content. The kernel refuses it only for its own pages, which have no mark.
        unsafe { libc::madvise(std::ptr::without_provenance_mut(start), end - start, libc::MADV_DOFORK) };
    }
    Ok(())
}
