#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| trueplan::fuzz::document(data));
