# Version 3 adds only a rule that is off by default.
