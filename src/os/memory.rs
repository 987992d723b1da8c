//! How soon the allocator gives memory back.

/// From now on at once, which costs time. Otherwise it waits a little, and much large garbage adds to the peak.
#[expect(unsafe_code, reason = "the allocator's options have no safe interface")]
pub fn free_promptly() {
    // SAFETY: it stores a number, and any value of that is valid at any time.
    unsafe { libmimalloc_sys::mi_option_set(libmimalloc_sys::mi_option_purge_delay, 0) };
}
