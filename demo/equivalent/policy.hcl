equivalent "same_json" {
  resource   = "local_file"
  attributes = [content]
  as         = ["json"]
  reason     = "Layout and key order mean nothing in JSON."
}
