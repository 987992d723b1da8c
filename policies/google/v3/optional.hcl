# Version 3 adds only a rule that is on by default.
