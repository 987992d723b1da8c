# Version 3 adds only rules that are off by default.
