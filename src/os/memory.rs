//! How the allocator takes memory and gives it back.

use libmimalloc_sys::{mi_option_allow_thp, mi_option_purge_delay, mi_option_set, mi_option_t};

/// Call it before anything is allocated. Most launches are short, and clearing a huge page is much of one.
///
/// The crate's `no_thp` would take huge pages from the CLI and the providers too.
pub fn take_small_pages() {
    zero(mi_option_allow_thp);
}

/// From now on at once, which costs time. Otherwise it waits a little, and much large garbage adds to the peak.
pub fn free_promptly() {
    zero(mi_option_purge_delay);
}

#[expect(unsafe_code, reason = "the allocator's options have no safe interface")]
fn zero(option: mi_option_t) {
    // SAFETY: it stores a number, and any value of that is valid at any time.
    unsafe { mi_option_set(option, 0) };
}
