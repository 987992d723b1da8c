//! What `adopt` says that it will hand over.

use std::fmt::Write;

use crate::launch::coordinator::Adoption;
use crate::report::terminal::counted;

pub fn of(adoptions: &[Adoption], imports: &[Adoption]) -> String {
    let (mut text, mut quiet) = (String::new(), 0);
    for adoption in adoptions {
        match &adoption.record {
            Err(why) => _ = writeln!(text, "{}\n  skipped: {why}", adoption.object),
            Ok(_) if adoption.differences.is_empty() => quiet += 1,
            Ok(_) => {
                _ = writeln!(text, "{}\n  {}", adoption.object, adoption.differences.join("\n  "))
            }
        }
    }
    for adoption in imports {
        _ = writeln!(text, "{}\n  skipped: it is not imported yet", adoption.object);
    }
    if quiet > 0 {
        _ = writeln!(text, "{} with nothing to hand over", counted(quiet, "object"));
    }
    text
}
