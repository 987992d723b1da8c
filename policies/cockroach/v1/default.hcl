# Every rule of this pack is off by default.
